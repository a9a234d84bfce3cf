package dev.flinkpipelines.kafka.internal;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.kafka.internal.flink.WriterContext;
import dev.flinkpipelines.kafka.internal.producer.ClusterProbe;
import dev.flinkpipelines.kafka.internal.producer.ProducerSettings;
import dev.flinkpipelines.kafka.internal.producer.RecordMapper;
import dev.flinkpipelines.kafka.internal.producer.RecordSize;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.RowCheck;
import java.io.IOException;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.kafka.clients.producer.ProducerConfig;

/** Makes a row's record and measures it as the producer would. */
final class RecordCheck<T> implements RowCheck<T> {
  private final RecordMapper<T> records;
  private final int limit;

  RecordCheck(FlowContext<T> flow, KafkaFormat format, RuntimeContext task) throws Exception {
    ProducerSettings settings = format.settings(flow.resolveOptions());
    records =
        new RecordMapper<>(flow, settings, format.serializers(), WriterContext.inHandler(task));
    int requestLimit =
        Integer.parseInt(
            String.valueOf(
                settings
                    .values()
                    .getOrDefault(
                        "max.request.size",
                        ProducerConfig.configDef().defaultValues().get("max.request.size"))));
    limit =
        settings.topic().isEmpty()
            ? requestLimit
            : Math.min(
                requestLimit, new ClusterProbe(settings, false).batchLimit(settings.topic().get()));
  }

  @Override
  public void check(T row) throws IOException {
    long size = RecordSize.of(records.map(row));
    if (size > limit) {
      throw new PipelineException(
          "a record of %d bytes is too large; the limit is %d.".formatted(size, limit));
    }
  }
}
