package dev.flinkpipelines.kafka.internal.flink;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.source.ForwardingReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Stops each partition at its present end, and shows it in snapshots as one that has no end. The
 * last row's offset cannot tell that it is there, since the markers of transactions may follow.
 */
final class PartitionsUntilNow<T> extends ForwardingReader<T, KafkaPartitionSplit> {
  private final Properties settings;

  /** Each partition as the next run is to find it, by the id of its split. */
  private final Map<String, KafkaPartitionSplit> atEnd = new HashMap<>();

  private @Nullable ReaderOutput<T> output;

  PartitionsUntilNow(SourceReader<T, KafkaPartitionSplit> reader, Properties settings) {
    super(reader);
    this.settings = settings;
  }

  @Override
  public void addSplits(List<KafkaPartitionSplit> splits) {
    Map<TopicPartition, Long> ends =
        ends(settings, splits.stream().map(KafkaPartitionSplit::getTopicPartition).toList());
    List<KafkaPartitionSplit> bounded = new ArrayList<>();
    for (KafkaPartitionSplit split : splits) {
      TopicPartition partition = split.getTopicPartition();
      long end = requireNonNull(ends.get(partition));
      if (split.getStartingOffset() > end) {
        requireWithinLog(split);
      }
      bounded.add(new KafkaPartitionSplit(partition, split.getStartingOffset(), end));
      atEnd.put(
          split.splitId(),
          new KafkaPartitionSplit(partition, Math.max(split.getStartingOffset(), end)));
    }
    reader.addSplits(bounded);
  }

  /** Flink would take such a split for empty, night after night. */
  private void requireWithinLog(KafkaPartitionSplit split) {
    var uncommitted = new Properties();
    uncommitted.putAll(settings);
    uncommitted.setProperty(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_uncommitted");
    long end =
        requireNonNull(
            ends(uncommitted, List.of(split.getTopicPartition())).get(split.getTopicPartition()));
    if (split.getStartingOffset() > end) {
      throw new PipelineException(
          "Kafka partition %s ends at offset %d, but was to be read from %d. If its topic was created anew, start anew with fullRefresh(...)."
              .formatted(split.getTopicPartition(), end, split.getStartingOffset()));
    }
  }

  /** For a consumer of committed rows, a partition ends where its first open transaction begins. */
  private static Map<TopicPartition, Long> ends(
      Properties settings, List<TopicPartition> partitions) {
    try (var consumer =
        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(partitions);
      return consumer.endOffsets(partitions);
    }
  }

  @Override
  public InputStatus pollNext(ReaderOutput<T> given) throws Exception {
    if (output == null) {
      output = new KeepingSplits<>(given);
    }
    return reader.pollNext(output);
  }

  @Override
  public List<KafkaPartitionSplit> snapshotState(long checkpointId) {
    Map<String, KafkaPartitionSplit> splits = new HashMap<>(atEnd);
    for (KafkaPartitionSplit open : reader.snapshotState(checkpointId)) {
      splits.put(open.splitId(), withoutStop(open));
    }
    return List.copyOf(splits.values());
  }

  static KafkaPartitionSplit withoutStop(KafkaPartitionSplit split) {
    return new KafkaPartitionSplit(split.getTopicPartition(), split.getStartingOffset());
  }

  /** A partition that has ended still holds the watermark back, or its next rows would be late. */
  private record KeepingSplits<T>(ReaderOutput<T> output) implements ReaderOutput<T> {
    @Override
    public void releaseOutputForSplit(String id) {}

    @Override
    public SourceOutput<T> createOutputForSplit(String id) {
      return output.createOutputForSplit(id);
    }

    @Override
    public void collect(T element) {
      output.collect(element);
    }

    @Override
    public void collect(T element, long timestamp) {
      output.collect(element, timestamp);
    }

    @Override
    public void emitWatermark(Watermark watermark) {
      output.emitWatermark(watermark);
    }

    @Override
    public void markIdle() {
      output.markIdle();
    }

    @Override
    public void markActive() {
      output.markActive();
    }
  }
}
