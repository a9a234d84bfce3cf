package dev.flinkpipelines.kafka.internal.flink;

import dev.flinkpipelines.internal.source.ForwardingSource;
import java.util.Properties;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.KafkaSourceEnumState;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;

/** A Kafka source that looks for partitions once, and reads each up to its present end. */
final class TopicsUntilNow<T>
    extends ForwardingSource<T, KafkaPartitionSplit, KafkaSourceEnumState> {
  private static final long serialVersionUID = 1L;

  private final Properties settings;

  TopicsUntilNow(KafkaSource<T> source, Properties settings) {
    super(source);
    this.settings = settings;
  }

  @Override
  public SourceReader<T, KafkaPartitionSplit> createReader(SourceReaderContext context)
      throws Exception {
    return new PartitionsUntilNow<>(source.createReader(context), settings);
  }

  @Override
  public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> createEnumerator(
      SplitEnumeratorContext<KafkaPartitionSplit> context) throws Exception {
    var discovery = new OneDiscovery<>(context);
    return discovery.around(source.createEnumerator(discovery));
  }

  @Override
  public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> restoreEnumerator(
      SplitEnumeratorContext<KafkaPartitionSplit> context, KafkaSourceEnumState state)
      throws Exception {
    var discovery = new OneDiscovery<>(context);
    return discovery.around(source.restoreEnumerator(discovery, state));
  }
}
