package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.PipelineEvent;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.query.QueryCopies;
import dev.flinkpipelines.internal.runtime.CheckpointRules;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Attaches each flow to its own instance of its sink. */
public final class GraphCompiler {

  /** The environments whose settings a pipeline has changed. */
  static final Set<StreamExecutionEnvironment> COMPILED =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private static final int LOCAL_RESTARTS = 4;

  private GraphCompiler() {}

  /**
   * Returns the uids of the sources whose ends the job must be stopped at, if it is triggered.
   *
   * @param openingEvents the events that go to the event log's sink once in this run
   */
  public static Set<String> compile(Graph graph, RunPlan plan, List<PipelineEvent> openingEvents) {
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
      if (!plan.finished().contains(flow.scope()) && !flow.isDerived()) {
        new FlowFamily(graph, plan).attach(flow, first, first ? openingEvents : List.of());
        first = false;
      }
    }
    for (FlowDefinition<?> flow : graph.flows()) {
      if (flow.input() instanceof FlowInput.Rows<?> rows) {
        QueryCopies.skipDeepCopies(
            rows.stream().getTransformation(),
            flow.isText(),
            step -> topology.owner(step).equals(Optional.of(flow.scope())));
      }
    }
    return new SourceBinder(graph, plan).bind();
  }
}
