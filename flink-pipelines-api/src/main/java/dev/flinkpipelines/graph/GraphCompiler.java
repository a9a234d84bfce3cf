package dev.flinkpipelines.graph;

import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.runtime.CheckpointRules;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.FlowIdentity;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Attaches each flow to its own instance of its sink. */
public final class GraphCompiler {

  /** Marks an environment whose settings a pipeline has changed. */
  static final ConfigOption<Boolean> COMPILED =
      ConfigOptions.key("$internal.flink-pipelines.compiled").booleanType().noDefaultValue();

  private static final int LOCAL_RESTARTS = 4;

  private GraphCompiler() {}

  public static void compile(Graph graph, RunPlan plan) {
    StreamExecutionEnvironment env = graph.definition().env();
    var settings = new Configuration().set(COMPILED, true);
    settings.set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING);
    settings.set(
        PipelineOptions.NAME,
        env.getConfiguration().getOptional(PipelineOptions.NAME).orElse(graph.definition().name()));
    if (env instanceof LocalStreamEnvironment
        && env.getConfiguration().getOptional(RestartStrategyOptions.RESTART_STRATEGY).isEmpty()) {
      // Flink would restart for ever, and in a test or an IDE a bug would look like a hang.
      settings.set(RestartStrategyOptions.RESTART_STRATEGY, "exponential-delay");
      settings.set(
          RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_ATTEMPTS, LOCAL_RESTARTS);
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
  }

  private static <T> void attach(
      Graph graph, RunPlan plan, FlowDefinition<T> flow, boolean prunes) {
    attach(graph, plan, flow, flow.stream(), prunes);
  }

  private static <T> void attach(
      Graph graph, RunPlan plan, FlowDefinition<T> flow, DataStream<T> stream, boolean prunes) {
    Scope scope = flow.scope();
    int generation = plan.generation(scope);
    FlowContext<T> context =
        graph.context(
            flow,
            new FlowIdentity(
                graph.definition().name(),
                flow.id(),
                generation,
                Uid.prefix(scope, generation, flow.target()),
                Uid.sinkPrefix(scope, flow.target(), plan.sinkGeneration(scope)),
                plan.storage(),
                plan.rewoundTo().get(scope)));
    String refreshId = plan.refreshedById().contains(scope) ? plan.refreshId() : null;
    var attachment =
        new FlowAttachment<>(context, stream, Uid.prefix(scope, generation), flow.query());
    if (!flow.expectations().isEmpty() || flow.rejectsSink().isPresent()) {
      List<SingleOutputStreamOperator<T>> screens = attachment.screen(flow);
      for (FlowDefinition<QuarantinedRow> quarantine : flow.quarantines()) {
        DataStream<QuarantinedRow> rows =
            Branches.union(
                screens.stream()
                    .map(screen -> screen.getSideOutput(Screen.outputTo(quarantine.target())))
                    .toList());
        attach(graph, plan, quarantine, rows, false);
      }
    }
    attachment.attach(
        flow.parallelism(),
        new FlowRecorder.Duties(prunes, Set.copyOf(graph.definition().removed()), refreshId));
  }
}
