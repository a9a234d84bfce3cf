package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.flow.Rejects;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.operator.ExpectationOperator;
import dev.flinkpipelines.internal.operator.Housekeeping;
import dev.flinkpipelines.internal.query.QueryCopies;
import dev.flinkpipelines.internal.runtime.CheckpointRules;
import dev.flinkpipelines.row.QuarantinedRow;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Attaches each flow to its own instance of its sink. */
public final class GraphCompiler {

  /** The environments whose settings a pipeline has changed. */
  static final Set<StreamExecutionEnvironment> COMPILED =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private static final int LOCAL_RESTARTS = 4;

  private GraphCompiler() {}

  /** Returns the uids of the sources whose ends the job must be stopped at, if it is triggered. */
  public static Set<String> compile(Graph graph, RunPlan plan) {
    StreamExecutionEnvironment env = graph.definition().env();
    COMPILED.add(env);
    // A managed service may forbid a program to set any key, so none is set without need.
    var settings = new Configuration();
    if (env.getConfiguration().get(ExecutionOptions.RUNTIME_MODE)
        != RuntimeExecutionMode.STREAMING) {
      settings.set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING);
    }
    if (env.getConfiguration().getOptional(PipelineOptions.NAME).isEmpty()
        && env.getConfiguration().get(DeploymentOptions.PROGRAM_CONFIG_ENABLED)) {
      settings.set(PipelineOptions.NAME, graph.definition().name());
    }
    if (env instanceof LocalStreamEnvironment
        && env.getConfiguration().getOptional(RestartStrategyOptions.RESTART_STRATEGY).isEmpty()) {
      // Flink would restart for ever, and in a test or an IDE a bug would look like a hang.
      settings.set(RestartStrategyOptions.RESTART_STRATEGY, "exponential-delay");
      settings.set(
          RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_ATTEMPTS, LOCAL_RESTARTS);
    }
    if (plan.sources().isTriggered()
        && env.getConfiguration().get(CheckpointingOptions.ENABLE_UNALIGNED)) {
      // A flow has caught up when a barrier from after its sources' last rows has reached its sink.
      settings.set(CheckpointingOptions.ENABLE_UNALIGNED, false);
    }
    env.configure(settings);
    CheckpointRules.enableByDefault(env);

    Topology topology = graph.topology();
    topology
        .scopes()
        .forEach(
            scope -> Uid.assign(scope, plan.generation(scope), topology.operatorsBySource(scope)));
    env.getTransformations()
        .removeIf(transformation ->
            topology.owner(transformation).filter(plan.finished()::contains).isPresent());
    boolean first = true;
    for (FlowDefinition<?> flow : graph.flows()) {
      if (!plan.finished().contains(flow.scope()) && !flow.isQuarantine()) {
        attach(graph, plan, flow, first);
        first = false;
      }
    }
    for (FlowDefinition<?> flow : graph.flows()) {
      if (flow.isText() && flow.input() instanceof FlowInput.Rows<?> rows) {
        QueryCopies.spare(
            rows.stream().getTransformation(),
            step -> topology.owner(step).equals(Optional.of(flow.scope())));
      }
    }
    return new SourceBinder(graph, plan).bind();
  }

  private static <T> void attach(
      Graph graph, RunPlan plan, FlowDefinition<T> flow, boolean prunes) {
    attach(graph, plan, flow, (FlowInput.Rows<T>) flow.input(), prunes);
  }

  private static <T> void attach(
      Graph graph, RunPlan plan, FlowDefinition<T> flow, FlowInput.Rows<T> input, boolean prunes) {
    Scope scope = flow.scope();
    int generation = plan.generation(scope);
    BoundFlow<T> context =
        graph.context(
            flow,
            new FlowIdentity(
                graph.definition().name(),
                flow.id(),
                generation,
                Uid.prefix(scope, generation, flow.target()),
                Uid.sinkPrefix(scope, flow.target(), plan.sinkGeneration(scope)),
                plan.storage(),
                plan.rewoundTo().get(scope),
                new SourceBinder(graph, plan).claim(flow.target())));
    String refreshId = plan.refreshedById().contains(scope) ? plan.refreshId() : null;
    var attachment =
        new FlowAttachment<>(context, input.stream(), Uid.prefix(scope, generation), input.query());
    flow.cdc().ifPresent(attachment::readAs);
    if (graph.definition().writers(flow.target()).size() > 1) {
      attachment.shareSink();
    }
    List<SingleOutputStreamOperator<T>> expectations =
        flow.expectations().isEmpty() && flow.rejectsSink().isEmpty()
            ? List.of()
            : attachment.addExpectations(flow);
    Transformation<?> last =
        attachment.attach(
            flow.parallelism(),
            new Housekeeping(
                prunes,
                Set.copyOf(graph.definition().removed()),
                refreshId,
                graph.topology().sourcesFeeding(scope).stream().anyMatch(plan.sources()::goesOn)));
    for (FlowDefinition<QuarantinedRow> quarantine : flow.quarantines()) {
      List<DataStream<QuarantinedRow>> parts = new ArrayList<>();
      expectations.forEach(operator ->
          parts.add(operator.getSideOutput(ExpectationOperator.outputTo(quarantine.target()))));
      if (flow.rejectsSink().equals(Optional.of(quarantine.target()))) {
        rejected(last).forEach(rows -> parts.add(new DataStream<>(graph.definition().env(), rows)));
      }
      attach(graph, plan, quarantine, new FlowInput.Rows<>(Branches.union(parts), null), false);
    }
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
