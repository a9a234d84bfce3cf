package dev.flinkpipelines.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.PipelineEvent;
import dev.flinkpipelines.internal.events.CountingOperator;
import dev.flinkpipelines.internal.events.EventWriter;
import dev.flinkpipelines.internal.events.Events;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.flow.Rejects;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.operator.ExpectationOperator;
import dev.flinkpipelines.internal.operator.RunDuties;
import dev.flinkpipelines.row.QuarantinedRow;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;

/**
 * Attaches a flow to its sink, and then the flows that carry its quarantined rows and its events.
 */
final class FlowFamily {
  private final Graph graph;
  private final RunPlan plan;

  /** The steps that the flows have added so far. A sink may end in several. */
  private final List<Transformation<?>> added = new ArrayList<>();

  FlowFamily(Graph graph, RunPlan plan) {
    this.graph = graph;
    this.plan = plan;
  }

  /**
   * Attaches them all.
   *
   * @param prunes whether this flow deletes old runs from storage
   * @param openingEvents the events to send before its own
   */
  <T> void attach(FlowDefinition<T> flow, boolean prunes, List<PipelineEvent> openingEvents) {
    var input = (FlowInput.Rows<T>) flow.input();
    FlowAttachment<T> attachment = begin(flow, input);
    List<SingleOutputStreamOperator<T>> expectations =
        flow.expectations().isEmpty() && flow.rejectsSink().isEmpty()
            ? List.of()
            : attachment.addExpectations(flow);
    Transformation<?> last = finish(flow, attachment, prunes);
    for (FlowDefinition<QuarantinedRow> quarantine : flow.quarantines()) {
      List<DataStream<QuarantinedRow>> parts = new ArrayList<>();
      expectations.forEach(operator ->
          parts.add(operator.getSideOutput(ExpectationOperator.outputTo(quarantine.target()))));
      if (flow.rejectsSink().equals(Optional.of(quarantine.target()))) {
        parts.addAll(streams(rejected(last)));
      }
      attachDerived(quarantine, Branches.union(parts));
    }
    flow.events()
        .ifPresent(carrier -> attachDerived(carrier, events(flow, carrier, openingEvents)));
  }

  private <R> void attachDerived(FlowDefinition<R> flow, DataStream<R> rows) {
    finish(flow, begin(flow, new FlowInput.Rows<>(rows, null)), false);
  }

  private <T> FlowAttachment<T> begin(FlowDefinition<T> flow, FlowInput.Rows<T> input) {
    var attachment =
        new FlowAttachment<>(context(flow), input.stream(), uidPrefix(flow), input.query());
    flow.cdc().ifPresent(attachment::readAs);
    if (graph.definition().writers(flow.target()).size() > 1) {
      attachment.shareSink();
    }
    return attachment;
  }

  private Transformation<?> finish(
      FlowDefinition<?> flow, FlowAttachment<?> attachment, boolean prunes) {
    List<Transformation<?>> all = graph.definition().env().getTransformations();
    int before = all.size();
    Transformation<?> last =
        attachment.attach(
            flow.parallelism(),
            new RunDuties(
                prunes,
                Set.copyOf(graph.definition().removed()),
                plan.refreshedById().contains(flow.scope()) ? plan.refreshId() : null,
                graph.topology().sourcesFeeding(flow.scope()).stream()
                    .anyMatch(plan.sources()::goesOn),
                plan.lateRefusals()));
    added.addAll(all.subList(before, all.size()));
    added.add(last);
    return last;
  }

  private String uidPrefix(FlowDefinition<?> flow) {
    return Uid.prefix(flow.scope(), plan.generation(flow.scope()));
  }

  private <T> BoundFlow<T> context(FlowDefinition<T> flow) {
    Scope scope = flow.scope();
    int generation = plan.generation(scope);
    return graph.context(
        flow,
        new FlowIdentity(
            graph.definition().name(),
            flow.id(),
            generation,
            Uid.prefix(scope, generation, flow.target()),
            Uid.sinkPrefix(scope, flow.target(), plan.sinkGeneration(scope)),
            plan.storage(),
            plan.rewoundTo().get(scope),
            plan.claim(graph, flow.target())));
  }

  private DataStream<PipelineEvent> events(
      FlowDefinition<?> flow,
      FlowDefinition<PipelineEvent> carrier,
      List<PipelineEvent> openingEvents) {
    var events =
        new Events(graph.definition().name(), requireNonNull(plan.storage()).run().toString());
    return Transformations.keepAligned(
            Branches.union(streams(CountingOperator.gainsUpTo(added))).global())
        .transform(
            "Event log of " + flow.name(),
            carrier.type().orElseThrow(),
            new EventWriter(context(carrier), events, flow.name(), openingEvents))
        .uid(uidPrefix(carrier) + "log")
        .forceNonParallel();
  }

  private <R> List<DataStream<R>> streams(List<Transformation<R>> steps) {
    return steps.stream().map(step -> new DataStream<>(graph.definition().env(), step)).toList();
  }

  /** Returns the rows that a sink's operators reject, and tells those that someone takes them. */
  private static List<Transformation<QuarantinedRow>> rejected(Transformation<?> last) {
    List<Transformation<QuarantinedRow>> outputs = new ArrayList<>();
    for (Transformation<?> step : Transformations.upTo(last)) {
      Transformations.operatorOf(step, Rejects.Source.class)
          .flatMap(Rejects.Source::rejects)
          .ifPresent(rejects -> {
            rejects.quarantine();
            outputs.add(Transformations.sideOutput(step, Rejects.OUTPUT));
          });
    }
    return outputs;
  }
}
