package dev.flinkpipelines.internal.plan;

import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.internal.flink.Sources;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.source.SourceAdapter;
import dev.flinkpipelines.internal.source.TableRead;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.api.dag.Transformation;
import org.jspecify.annotations.Nullable;

/**
 * Decides for each source whether it ends by itself in this run, is held at its end, or goes on.
 */
public final class SourcePlan {
  /** Ends the name of a bounded source that is held, so that its snapshots tell the next run. */
  public static final String HELD = " (keeps its position)";

  private final Graph graph;
  private final boolean isRequested;
  private final Predicate<Scope> wasHeld;
  private final Set<Scope> finished;
  private final Map<String, Reach> tableReaches = new HashMap<>();
  private @Nullable Boolean isTriggered;

  /** How far a source is read. A flow is read as far as the last of its sources. */
  enum Reach {
    FINITE,
    HELD,
    ENDLESS
  }

  /**
   * Plans the sources of a run.
   *
   * @param isRequested whether a triggered run was asked for
   * @param wasHeld tells the scopes whose bounded sources would lose their position if they
   *     finished
   * @param finished the scopes that are no part of the run
   */
  public SourcePlan(
      Graph graph, boolean isRequested, Predicate<Scope> wasHeld, Set<Scope> finished) {
    this.graph = graph;
    this.isRequested = isRequested;
    this.wasHeld = wasHeld;
    this.finished = Set.copyOf(finished);
  }

  /**
   * Returns whether a source that is no table of the pipeline's is meant to have more rows later.
   */
  public boolean goesOn(Transformation<?> source) {
    return TableRead.of(source).isEmpty() && reach(source) != Reach.FINITE;
  }

  /** Returns whether a source is of a kind that can be read up to where it ends now. */
  public static boolean hasAdapter(Transformation<?> source) {
    return Sources.of(source).flatMap(SourceAdapter::adapt).isPresent();
  }

  Reach reach(Transformation<?> source) {
    Optional<TableRead<?>> read = TableRead.of(source);
    if (read.isPresent()) {
      return reachOfTable(read.get().table());
    }
    boolean isBounded = Sources.isBounded(source);
    if ((isRequested || (isBounded && graph.topology().owner(source).filter(wasHeld).isPresent()))
        && hasAdapter(source)) {
      return Reach.HELD;
    }
    return isBounded ? Reach.FINITE : Reach.ENDLESS;
  }

  /** It is remembered, since many ways can lead to one table. */
  private Reach reachOfTable(String table) {
    Reach known = tableReaches.get(table);
    if (known == null) {
      known =
          graph.definition().writers(table).stream()
              .map(flow -> reach(flow.scope()))
              .max(Comparator.naturalOrder())
              .orElse(Reach.FINITE);
      tableReaches.put(table, known);
    }
    return known;
  }

  private Reach reach(Scope flow) {
    return finished.contains(flow)
        ? Reach.FINITE
        : graph.topology().sourcesFeeding(flow).stream()
            .map(this::reach)
            .max(Comparator.naturalOrder())
            .orElse(Reach.FINITE);
  }

  /** Returns whether all flows into a table end or catch up in this run. */
  public boolean completes(String table) {
    return isTriggered() || reachOfTable(table) == Reach.FINITE;
  }

  /** Returns whether the job must be stopped once it has caught up. */
  public boolean isTriggered() {
    if (isTriggered == null) {
      Set<Reach> reaches = sources().stream().map(this::reach).collect(toSet());
      isTriggered = reaches.contains(Reach.HELD) && !reaches.contains(Reach.ENDLESS);
    }
    return isTriggered;
  }

  /** Returns the uids, once those are assigned, of the sources of one reach. */
  Set<String> uids(Collection<Transformation<?>> sources, Reach reach) {
    return sources.stream()
        .filter(source -> reach(source) == reach)
        .map(Transformation::getUid)
        .collect(toSet());
  }

  /** Reports the sources that keep a triggered run from ending. */
  public void check(Consumer<String> problems) {
    for (Transformation<?> source :
        isRequested || isTriggered() ? sources() : List.<Transformation<?>>of()) {
      String subject =
          "runAvailable() cannot tell where source '%s' of %s ends"
              .formatted(source.getName(), graph.topology().owner(source).orElse(Scope.JOB));
      if (goesOn(source) && reach(source) == Reach.ENDLESS) {
        boolean isKafka =
            Sources.of(source)
                .filter(own -> own.getClass().getSimpleName().equals("KafkaSource"))
                .isPresent();
        problems.accept(
            subject
                + (isKafka
                    ? ". Add dev.flinkpipelines:flink-sink-kafka, and give the source no stopping"
                        + " offsets but the latest."
                    : ". It takes Flink's KafkaSource and FileSource, DeltaSource, and any bounded"
                        + " source. Call run() instead."));
      } else if (reach(source) == Reach.HELD && Sources.alignsWatermarks(source)) {
        problems.accept(
            subject
                + ": with watermark alignment it could wait for ever for one that has ended. Remove"
                + " the alignment, or call run() instead.");
      }
    }
  }

  /** Returns the sources that the job has. A view that nothing reads is no part of it. */
  List<Transformation<?>> sources() {
    Topology topology = graph.topology();
    return Stream.concat(
            graph.flows().stream()
                .flatMap(flow ->
                    finished.contains(flow.scope())
                        ? Stream.empty()
                        : topology.sourcesFeeding(flow.scope()).stream()),
            graph.definition().env().getTransformations().stream()
                .filter(step ->
                    topology.owner(step).filter(owner -> !finished.contains(owner)).isPresent())
                .flatMap(step -> Transformations.upTo(step).stream())
                .filter(step -> step.getInputs().isEmpty()))
        .distinct()
        .toList();
  }
}
