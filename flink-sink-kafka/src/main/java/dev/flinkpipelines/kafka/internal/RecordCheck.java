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
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Makes a row's record, and checks it against what the producer and its topic take. */
final class RecordCheck<T> implements RowCheck<T> {
  private final RecordMapper<T> records;
  private final ClusterProbe cluster;
  private final int requestLimit;
  private final Map<String, Integer> topicLimits = new HashMap<>();
  private final Map<String, Integer> partitionCounts = new HashMap<>();

  RecordCheck(FlowContext<T> flow, KafkaFormat format, RuntimeContext task) throws Exception {
    ProducerSettings settings = format.settings(flow.resolveOptions());
    records =
        new RecordMapper<>(flow, settings, format.serializers(), WriterContext.inHandler(task));
    cluster = new ClusterProbe(settings, false);
    requestLimit = settings.maxRequestSize();
  }

  @Override
  public void check(T row) throws IOException {
    ProducerRecord<byte[], byte[]> record = records.map(row);
    long size = RecordSize.of(record);
    int limit = limitOf(record.topic());
    if (size > limit) {
      throw new PipelineException(
          "a record of %d bytes is too large; the limit is %d.".formatted(size, limit));
    }
    // A topic may have gained partitions since the last look.
    if (record.partition() != null
        && record.partition() >= partitionCounts.getOrDefault(record.topic(), 0)) {
      int count = cluster.partitionsIfKnown(record.topic()).orElse(Integer.MAX_VALUE);
      partitionCounts.put(record.topic(), count);
      ClusterProbe.requirePartition(record.topic(), record.partition(), count);
    }
  }

  private int limitOf(String topic) throws IOException {
    Integer limit = topicLimits.get(topic);
    if (limit == null) {
      limit = Math.min(requestLimit, cluster.batchLimit(topic));
      topicLimits.put(topic, limit);
    }
    return limit;
  }
}
