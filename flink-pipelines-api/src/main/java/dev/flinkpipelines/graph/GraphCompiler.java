package dev.flinkpipelines.graph;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import java.util.Set;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.FlowIdentity;
import java.time.Duration;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;

/** Attaches each flow to its own instance of its sink: {@code stream -> gate -> sink}. */
public final class GraphCompiler {
  private static final Duration CHECKPOINT_INTERVAL = Duration.ofSeconds(10);

  /** Marks an environment whose settings a pipeline has changed. */
  static final ConfigOption<Boolean> COMPILED = ConfigOptions.key("$internal.flink-pipelines.compiled").booleanType().noDefaultValue();

  private GraphCompiler() {}

  public static void compile(Graph graph, RunPlan plan) {
    StreamExecutionEnvironment env = graph.definition().env();
    var settings = new Configuration().set(COMPILED, true);
    settings.set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING);
    settings.set(
        PipelineOptions.NAME,
        env.getConfiguration().getOptional(PipelineOptions.NAME).orElse(graph.definition().name()));
    settings.set(
        CheckpointingOptions.CHECKPOINTING_INTERVAL,
        env.getConfiguration()
            .getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL)
            .orElse(CHECKPOINT_INTERVAL));
    env.configure(settings);

    Topology topology = graph.topology();
    topology.scopes().forEach(scope -> Uid.assign(scope, plan.generation(scope), topology.operatorsBySource(scope)));
    env.getTransformations()
        .removeIf(
            transformation ->
                topology.owner(transformation).filter(plan.finished()::contains).isPresent());
    boolean first = true;
    for (FlowDefinition<?> flow : graph.flows()) {
      if (!plan.finished().contains(flow.scope())) {
        attach(graph, plan, flow, first);
        first = false;
      }
    }
  }

  private static <T> void attach(
      Graph graph, RunPlan plan, FlowDefinition<T> flow, boolean prunes) {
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
    TypeInformation<T> output =
        context.format().borrowsRows() ? new BorrowedType<>(context.type()) : context.type();

    // The gate also heads the sink's chain after a shuffle. Unaligned checkpoints file in-flight
    // rows
    // under the head's uid, and this one has a generation, so a refresh drops them.
    SingleOutputStreamOperator<T> rows =
        BorrowedType.lend(flow.stream())
            .transform(
                "Flow " + flow.name(),
                output,
                new FlowGate<>(context, new FlowRecorder.Duties(prunes, Set.copyOf(graph.definition().removed()), refreshId)))
            .uid(Uid.prefix(scope, generation) + "gate");
    Transformation<T> input = flow.stream().getTransformation();
    if (flow.parallelism().isPresent()) {
      rows.setParallelism(flow.parallelism().get());
    } else if (!(input instanceof PartitionTransformation
        || input instanceof UnionTransformation)) {
      FlowContext.follow(rows.getTransformation(), input);
    }
    try {
      context.format().attach(context, rows);
    } catch (PipelineException e) {
      throw context.blame(e);
    }
  }
}
