package dev.flinkpipelines.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.flink.Sources;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.option.RawOptions;
import dev.flinkpipelines.internal.source.SourceAdapter;
import dev.flinkpipelines.internal.source.TableFeed;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.internal.source.TableRead;
import dev.flinkpipelines.internal.trigger.Watch;
import dev.flinkpipelines.internal.trigger.WatchedSource;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SupportsSplitReassignmentOnRecovery;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Puts in each source's place the one that this run needs. Their uids must have been assigned. */
final class SourceBinder {
  private final Graph graph;
  private final RunPlan plan;
  private final SourcePlan sources;
  private final boolean isTriggered;

  SourceBinder(Graph graph, RunPlan plan) {
    this.graph = graph;
    this.plan = plan;
    this.sources = plan.sources();
    this.isTriggered = sources.isTriggered();
  }

  /** Replaces the sources. Returns the uids of those that the run's stop must wait for. */
  Set<String> bind() {
    List<Transformation<?>> all = sources.sources();
    Set<String> held = sources.uids(all, SourcePlan.Reach.HELD);
    Set<String> finite = sources.uids(all, SourcePlan.Reach.FINITE);
    boolean readsTables = all.stream().anyMatch(step -> TableRead.of(step).isPresent());
    Duration delay = watermarkDelay(all);
    // The sources are replaced last, because the plan inspects the originals.
    Map<Transformation<?>, Source<?, ?, ?>> bound = new LinkedHashMap<>();
    for (Transformation<?> step : all) {
      Source<?, ?, ?> source = Sources.of(step).orElse(null);
      boolean isHeld = held.contains(step.getUid());
      if (source instanceof TableRead<?> read) {
        source = read(step, read);
        isHeld &= isTriggered;
      } else if (source != null && isHeld) {
        source = SourceAdapter.adapt(source).orElseThrow();
        step.setName(step.getName() + (Sources.isBounded(step) ? SourcePlan.HELD : ""));
      }
      if (source != null) {
        boolean isWatched =
            isHeld
                || (finite.contains(step.getUid())
                    && (isTriggered || readsTables)
                    && !(source instanceof SupportsSplitReassignmentOnRecovery));
        bound.put(
            step,
            isWatched
                ? new WatchedSource<>(
                    source,
                    new Watch(
                        step.getUid(), isTriggered ? plan.storage() : null, isHeld, finite, delay))
                : source);
      }
    }
    bound.forEach(Sources::replace);
    return isTriggered ? held : Set.of();
  }

  private Duration watermarkDelay(List<Transformation<?>> all) {
    StreamExecutionEnvironment env = graph.definition().env();
    return Stream.concat(all.stream(), env.getTransformations().stream())
            .anyMatch(Sources::makesWatermarks)
        ? env.getConfiguration().get(PipelineOptions.AUTO_WATERMARK_INTERVAL).multipliedBy(2)
        : Duration.ZERO;
  }

  private Source<?, ?, ?> read(Transformation<?> step, TableRead<?> read) {
    Topology topology = graph.topology();
    List<FlowDefinition<?>> readers =
        graph.flows().stream()
            .filter(
                flow -> !flow.isDerived() && topology.sourcesFeeding(flow.scope()).contains(step))
            .toList();
    List<TableFeed.Writer> writers =
        graph.definition().writers(read.table()).stream()
            .filter(flow -> !plan.finished().contains(flow.scope()))
            .map(flow ->
                new TableFeed.Writer(
                    flow.id(),
                    plan.generation(flow.scope()),
                    isTriggered
                        ? sources.uids(topology.sourcesFeeding(flow.scope()), SourcePlan.Reach.HELD)
                        : Set.of()))
            .toList();
    var shapes = new TableShapes(graph.definition());
    Map<String, String> options = shapes.options(read.table());
    if (readers.stream().anyMatch(flow -> flow.view().isPresent())) {
      RawOptions.remove(options, TableFormat.SKIP_CHANGES);
    }
    return TableFormat.load()
        .read(
            options,
            read.type(),
            new TableFeed(
                requireNonNull(plan.claim(graph, read.table())),
                requireNonNull(plan.storage()),
                shapes.hasChanges(read.table()),
                !readers.isEmpty()
                    && readers.stream()
                        .allMatch(flow ->
                            flow.startsFromNow() && !plan.refreshed().contains(flow.scope())),
                sources.completes(read.table()),
                writers));
  }
}
