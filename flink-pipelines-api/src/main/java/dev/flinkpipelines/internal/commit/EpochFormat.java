package dev.flinkpipelines.internal.commit;

import dev.flinkpipelines.spi.BatchWriter;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkFormat;
import java.util.Optional;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;

/** A format that writes through the commit mechanism, in flows and from batch handlers alike. */
public interface EpochFormat extends SinkFormat {
  <T> WriteProtocol<T, ?> protocol(FlowContext<T> flow);

  @Override
  default boolean reportsCommits() {
    return true;
  }

  @Override
  default <T> Transformation<?> attach(FlowContext<T> flow, DataStream<T> rows) {
    return Commits.write(flow, rows, protocol(flow));
  }

  @Override
  default <T> BatchWriter<T> openBatchWriter(FlowContext<T> flow, RuntimeContext task)
      throws Exception {
    return new EpochBatchWriter<>(flow, protocol(flow), flow.resolveOptions(), task);
  }

  /** Returns the column by which the sink decides between two rows of a key, if it has one. */
  default Optional<String> sequenceColumn(FlowContext<?> flow) {
    return Optional.empty();
  }
}
