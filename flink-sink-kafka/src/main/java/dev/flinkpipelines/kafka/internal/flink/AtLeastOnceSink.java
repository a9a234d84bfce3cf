package dev.flinkpipelines.kafka.internal.flink;

import dev.flinkpipelines.kafka.internal.producer.ClusterProbe;
import dev.flinkpipelines.kafka.internal.producer.KafkaErrors;
import dev.flinkpipelines.kafka.internal.producer.ProducerSetup;
import dev.flinkpipelines.spi.BatchWriter;
import dev.flinkpipelines.spi.FlowContext;
import java.util.List;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.jspecify.annotations.Nullable;

/** Sends at once and flushes at each checkpoint. It has no state. */
public record AtLeastOnceSink<T>(FlowContext<T> flow, ProducerSetup format) implements Sink<T> {
  private static final SinkWriter.Context NO_TIME =
      new SinkWriter.Context() {
        @Override
        public long currentWatermark() {
          return Long.MIN_VALUE;
        }

        @Override
        public @Nullable Long timestamp() {
          return null;
        }
      };

  @Override
  public SinkWriter<T> createWriter(WriterInitContext task) {
    var errors = new KafkaErrors(flow, format.settings(flow.resolveOptions()));
    return new RecordWriter<>(
        flow,
        format,
        DeliveryGuarantee.AT_LEAST_ONCE,
        errors,
        WriterContext.inTask(task, errors),
        ClusterProbe.isFirstContact(task),
        List.of());
  }

  public BatchWriter<T> createBatchWriter(RuntimeContext task) {
    var errors = new KafkaErrors(flow, format.settings(flow.resolveOptions()));
    // Brokers that stay silent are an outage to the handler, which waits it out.
    var writer =
        new RecordWriter<>(
            flow,
            format,
            DeliveryGuarantee.AT_LEAST_ONCE,
            errors,
            WriterContext.inHandler(task),
            false,
            List.of());
    return new BatchWriter<>() {
      @Override
      public void write(String series, long batchId, Iterable<T> rows) {
        rows.forEach(row -> writer.write(row, NO_TIME));
        writer.flush(false);
      }

      @Override
      public void close() {
        writer.close();
      }
    };
  }
}
