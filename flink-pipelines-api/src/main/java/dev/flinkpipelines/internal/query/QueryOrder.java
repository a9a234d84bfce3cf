package dev.flinkpipelines.internal.query;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.flink.Transformations;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.api.dag.Transformation;

/**
 * The order in which a query's changes come. A row is always retracted after it was added. But when
 * an update moves a row to another subtask of a join, the new row may overtake the retraction of
 * the old one.
 */
public final class QueryOrder {
  /** These emit only inserts, or have one row for each key of their state. */
  private static final Pattern ORDERED =
      Pattern.compile(
          ".*(Aggregate|Window).*|Deduplicate|ChangelogNormalize|SinkMaterializer|IntervalJoin|Temporal(Join|Sort)|Match");

  private QueryOrder() {}

  /** Returns whether a stream stems from a query whose rows may overtake the ones they replace. */
  public static boolean mayReorder(Transformation<?> stream) {
    return !unorderedSteps(stream).isEmpty();
  }

  /**
   * Returns whether a stream stems from a top-N that gives its ranks, and the key holds no rank.
   * The planner may take such a key for safe, but a row that moves up is retracted from its old
   * place after it was added at the new one.
   */
  public static boolean ranksOutside(Transformation<?> stream, List<Integer> key) {
    Function<Transformation<?>, Lineage> lineages = Lineage.upTo(stream);
    List<String> result = lineages.apply(stream).columns();
    return unorderedSteps(stream).stream()
        .filter(operator -> Step.of(operator).orElseThrow().kind().equals("Rank"))
        .anyMatch(rank -> {
          List<String> columns = lineages.apply(rank).columns();
          return columns.size() > lineages.apply(rank.getInputs().getFirst()).columns().size()
              && key.stream()
                  .map(result::get)
                  .noneMatch(column -> column.startsWith(columns.getLast()));
        });
  }

  /** Returns the steps that may reorder changes, unless a later one puts them in order again. */
  private static List<Transformation<?>> unorderedSteps(Transformation<?> stream) {
    Map<Integer, List<Transformation<?>>> unordered = new HashMap<>();
    for (Transformation<?> operator : Step.upTo(stream)) {
      Stream<Transformation<?>> steps =
          operator.getInputs().stream()
              .flatMap(input -> requireNonNull(unordered.get(input.getId())).stream());
      if (Transformations.isKeyed(operator)) {
        steps =
            Step.of(operator).filter(step -> !isOrdered(step)).isPresent()
                ? Stream.concat(steps, Stream.of(operator))
                : Stream.empty();
      }
      unordered.put(operator.getId(), steps.distinct().toList());
    }
    return requireNonNull(unordered.get(stream.getId()));
  }

  private static boolean isOrdered(Step step) {
    return ORDERED.matcher(step.kind()).matches() || step.isTopOne();
  }

  /**
   * Keeps each retraction behind its row. After a union of inputs that differ in parallelism, Flink
   * would deal the changes out in turn, so up to the next shuffle they go through one subtask.
   */
  public static void keepAcrossUnions(Transformation<?> stream) {
    Set<Integer> merged = new HashSet<>();
    for (Transformation<?> operator : Step.upTo(stream)) {
      boolean followsMerge =
          operator.getInputs().stream().anyMatch(input -> merged.contains(input.getId()));
      if (Transformations.isUnion(operator)) {
        if (followsMerge
            || operator.getInputs().stream().map(Transformation::getParallelism).distinct().count()
                > 1) {
          merged.add(operator.getId());
        }
      } else if (followsMerge
          && Step.of(operator)
              .filter(step -> !step.kind().matches("DataStreamToTable|Exchange"))
              .isPresent()) {
        operator.setParallelism(1);
        merged.add(operator.getId());
      }
    }
  }

  /** Keeps barriers behind a query's changes, so that a checkpoint holds no half of an update. */
  public static void alignCheckpoints(Transformation<?> stream) {
    steps(stream)
        .flatMap(operator -> operator.getInputs().stream())
        .forEach(Transformations::keepAligned);
  }

  private static Stream<Transformation<?>> steps(Transformation<?> stream) {
    return Step.upTo(stream).stream().filter(operator -> Step.of(operator).isPresent());
  }
}
