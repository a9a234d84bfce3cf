package dev.flinkpipelines.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.List;
import java.util.Map;

/** A pipeline that has passed validation. */
public record Graph(
    Definition definition, Topology topology, Map<String, Target> sinks, RefreshRequest refresh) {
  /** A sink with its format found and its options parsed. */
  record Target(String name, SinkFormat format, SinkOptions options) {}

  public List<FlowDefinition<?>> flows() {
    return definition.flows();
  }

  /**
   * Returns whether a flow's first commit is refused unless its target is empty, which a refresh
   * must not get round.
   */
  public boolean needsEmptyTarget(FlowDefinition<?> flow) {
    return flow.cdc().isPresent()
        && requireNonNull(sinks.get(flow.target())).format().name().equals(TableFormat.NAME);
  }

  <T> BoundFlow<T> context(FlowDefinition<T> flow, FlowIdentity identity) {
    Target sink = requireNonNull(sinks.get(flow.target()));
    return new BoundFlow<>(
        flow.name(),
        sink.name(),
        sink.format(),
        sink.options(),
        flow.type().orElseThrow(),
        flow.updates(),
        identity,
        definition.formats());
  }
}
