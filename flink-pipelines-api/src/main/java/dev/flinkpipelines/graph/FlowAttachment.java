package dev.flinkpipelines.graph;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkFormat;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;

/** Builds what lies between a flow's stream and its sink: {@code [screen] -> [shuffle] -> gate}. */
public final class FlowAttachment {
  private FlowAttachment() {}

  /** Attaches a flow that belongs to no pipeline, and returns its last transformation. */
  public static <T> Transformation<?> attach(
      FlowContext<T> flow, DataStream<T> rows, Optional<Integer> parallelism) {
    return attach(
        flow,
        rows,
        parallelism,
        flow.identity().uidPrefix(),
        new FlowRecorder.Duties(false, Set.of(), null));
  }

  static <T> SingleOutputStreamOperator<T> screen(
      FlowContext<T> flow, FlowDefinition<T> definition, String uidPrefix) {
    return chain(
            definition.stream(),
            flow,
            "Expectations of " + flow.flow(),
            new Screen<>(flow, definition.expectations(), definition.rejectsSink().orElse(null)))
        .uid(uidPrefix + "screen");
  }

  static <T> Transformation<?> attach(
      FlowContext<T> flow,
      DataStream<T> stream,
      Optional<Integer> parallelism,
      String uidPrefix,
      FlowRecorder.Duties duties) {
    try {
      SinkFormat.Routing routing = flow.format().routing(flow);
      DataStream<T> input = stream;
      if (routing.isKeyed()
          && (routing.alwaysShuffles() || flow.updates() || parallelism.isPresent())) {
        var key = new RowKey<>(flow, routing.key().stream().mapToInt(Integer::intValue).toArray());
        if (flow.updates()) {
          input =
              chain(
                      input,
                      flow,
                      "Changes of " + flow.flow(),
                      new RetractionFilter<>(key, flow.type()))
                  .uid(uidPrefix + "changes");
        }
        // Only the shuffle is wanted, not the keyed state that a KeyedStream gives the next
        // operator.
        input =
            new DataStream<>(
                input.getExecutionEnvironment(), input.keyBy(key, Types.INT).getTransformation());
      }
      // The gate also heads the sink's chain after a shuffle. Unaligned checkpoints file in-flight
      // rows under the head's uid, and this one has a generation, so a refresh drops them.
      SingleOutputStreamOperator<T> rows =
          chain(input, flow, "Flow " + flow.flow(), new FlowGate<>(flow, duties))
              .uid(uidPrefix + "gate");
      parallelism.ifPresent(rows::setParallelism);
      return flow.format().attach(flow, rows);
    } catch (PipelineException e) {
      throw flow.blame(e);
    }
  }

  /** Adds an operator that only reads its rows. Unless the stream was just shuffled, it chains. */
  private static <T> SingleOutputStreamOperator<T> chain(
      DataStream<T> input,
      FlowContext<T> flow,
      String name,
      OneInputStreamOperator<T, T> operator) {
    TypeInformation<T> output =
        operator instanceof FlowGate && flow.format().borrowsRows()
            ? new BorrowedType<>(flow.type())
            : flow.type();
    SingleOutputStreamOperator<T> added =
        BorrowedType.lend(input).transform(name, output, operator);
    Transformation<T> before = input.getTransformation();
    // Rebalancing a union would let a key's changes overtake each other.
    if (!(before instanceof PartitionTransformation
        || (before instanceof UnionTransformation && !flow.updates()))) {
      FlowContext.follow(added.getTransformation(), before);
    }
    return added;
  }
}
