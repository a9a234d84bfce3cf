package dev.flinkpipelines.internal.query;

import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.table.types.logical.RowType;

/** What the operators of a query say about the rows of its result. */
public final class ResultRows {
  private static final Pattern GROUPS =
      Pattern.compile("\\((?:groupBy|key)=\\[(.*?)], \\w+=| partitionBy=\\[(.*?)], orderBy=");

  private ResultRows() {}

  /** Returns the steps from which a stream stems that have no input. */
  public static List<Transformation<?>> sources(Transformation<?> result) {
    return Step.upTo(result).stream().filter(step -> step.getInputs().isEmpty()).toList();
  }

  /** Returns whether the query only ever adds rows, if its inputs do. */
  public static boolean onlyGrow(Transformation<?> result) {
    return Step.upTo(result).stream()
        .allMatch(operator ->
            Step.of(operator)
                .map(step ->
                    step.kind().equals("Join")
                        ? step.arguments().startsWith("(joinType=[InnerJoin]")
                        : !Transformations.isKeyed(operator) && !step.kind().equals("Limit"))
                .orElse(true));
  }

  /** Returns a function in the query whose value depends on when it is called. */
  public static Optional<String> unsteadyFunction(Transformation<?> result) {
    return Step.upTo(result).stream()
        .flatMap(operator -> Step.of(operator).stream())
        .flatMap(step -> Step.unsteadyFunction(step.arguments()).stream())
        .findFirst();
  }

  /**
   * Returns the positions of the columns that a query's last step computes with such a function.
   */
  public static List<Integer> unsteadyColumns(Transformation<?> result) {
    Optional<Step> step = Step.of(result);
    if (Transformations.isUnion(result)
        || Transformations.isShuffle(result)
        || step.filter(last -> last.kind().matches("ConstraintEnforcer|TableToDataStream"))
            .isPresent()) {
      return result.getInputs().stream()
          .flatMap(input -> unsteadyColumns(input).stream())
          .distinct()
          .toList();
    }
    List<String> expressions = step.map(Lineage::selected).orElse(List.of());
    return IntStream.range(0, expressions.size())
        .filter(i -> Step.unsteadyFunction(expressions.get(i)).isPresent())
        .boxed()
        .toList();
  }

  /**
   * Returns the positions of columns that tell the rows apart, or none if none are known. Those are
   * the groups of a last aggregate, or the partitions and ranks of a last top-N.
   */
  public static List<Integer> key(Transformation<?> result) {
    Transformation<?> last = result;
    while (Step.of(last)
        .filter(step -> step.kind().matches("Calc|ConstraintEnforcer|TableToDataStream"))
        .isPresent()) {
      last = last.getInputs().getFirst();
    }
    Function<Transformation<?>, Lineage> lineages = Lineage.upTo(result);
    List<String> made = lineages.apply(last).columns();
    List<Integer> key =
        ownKey(last).stream()
            .map(position -> lineages.apply(result).columns().indexOf(made.get(position)))
            .toList();
    return key.contains(-1) ? List.of() : key;
  }

  private static List<Integer> ownKey(Transformation<?> operator) {
    Step step = Step.of(operator).orElse(null);
    Matcher groups = GROUPS.matcher(step == null ? "" : step.arguments());
    if (step == null || !groups.find()) {
      return List.of();
    }
    List<String> names =
        SinkOptions.items(Objects.requireNonNullElse(groups.group(1), groups.group(2)));
    if (step.isGroupAggregate()) {
      return names.size() > step.output().getFieldCount()
          ? List.of()
          : IntStream.range(0, names.size()).boxed().toList();
    }
    List<String> input =
        Transformations.columnsOf(operator.getInputs().getFirst())
            .orElse(RowType.of())
            .getFieldNames();
    List<Integer> key = new ArrayList<>(names.stream().map(input::indexOf).toList());
    if (!step.kind().matches("Rank|Deduplicate") || key.contains(-1)) {
      return List.of();
    } else if (step.kind().equals("Deduplicate") || step.isTopOne()) {
      return List.copyOf(key);
    }
    key.add(input.size());
    return step.output().getFieldCount() > input.size() ? List.copyOf(key) : List.of();
  }
}
