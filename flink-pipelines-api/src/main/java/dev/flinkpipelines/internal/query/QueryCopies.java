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
   * These neither keep nor change a row unless they call a user's function, which SQL text cannot
   * do.
   */
  private static final Pattern READING =
      Pattern.compile("Calc|ConstraintEnforcer|DataStreamToTable|TableToDataStream");

  /** Those of them that never call a function, and whose input only the planner has. */
  private static final Pattern ENDING = Pattern.compile("ConstraintEnforcer|TableToDataStream");

  private QueryCopies() {}

  /**
   * Takes a flow's stream, once nothing more will ask for its steps' types.
   *
   * @param isText false if the user's code can be in the query, or can read its inputs too
   */
  public static void skipDeepCopies(
      Transformation<?> result, boolean isText, Predicate<Transformation<?>> isOwn) {
    Map<Transformation<?>, Boolean> isOnlyRead = new LinkedHashMap<>();
    for (Transformation<?> step : Step.upTo(result)) {
      boolean onlyReads = is(isText ? READING : ENDING, step);
      step.getInputs().forEach(input -> isOnlyRead.merge(input, onlyReads, Boolean::logicalAnd));
    }
    isOnlyRead.forEach((step, lends) -> {
      if (lends
          && Transformations.isOperator(step)
          && isOwn.test(step)
          && (isText || Step.of(step).isPresent())) {
        BorrowedType.lendToAll(step);
      }
    });
  }

  private static boolean is(Pattern kinds, Transformation<?> step) {
    return Step.of(step).filter(own -> kinds.matcher(own.kind()).matches()).isPresent();
  }
}
