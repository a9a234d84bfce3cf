package dev.flinkpipelines.internal.query;

import dev.flinkpipelines.internal.flink.BorrowedType;
import dev.flinkpipelines.internal.flink.Transformations;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.flink.api.dag.Transformation;

/** Spares a query the deep copy of each row that Flink makes between two chained operators. */
public final class QueryCopies {
  /**
   * These neither keep nor change a row, unless a function of the user's does. Text can call none.
   */
  private static final Pattern READING =
      Pattern.compile("Calc|ConstraintEnforcer|DataStreamToTable|TableToDataStream");

  private QueryCopies() {}

  /** Takes the result of a query that was text, once nothing more will ask for its steps' types. */
  public static void spare(Transformation<?> result, Predicate<Transformation<?>> isOwn) {
    Map<Transformation<?>, Boolean> isOnlyRead = new LinkedHashMap<>();
    for (Transformation<?> step : Step.upTo(result)) {
      boolean onlyReads =
          Step.of(step).filter(own -> READING.matcher(own.kind()).matches()).isPresent();
      step.getInputs().forEach(input -> isOnlyRead.merge(input, onlyReads, Boolean::logicalAnd));
    }
    isOnlyRead.forEach((step, lends) -> {
      if (lends && Transformations.isOperator(step) && isOwn.test(step)) {
        BorrowedType.lendToAll(step);
      }
    });
  }
}
