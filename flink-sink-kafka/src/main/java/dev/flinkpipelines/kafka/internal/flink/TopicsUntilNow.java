package dev.flinkpipelines.kafka.internal.flink;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.source.ForwardingEnumerator;
import dev.flinkpipelines.internal.source.ForwardingSource;
import java.util.Collection;
import java.util.List;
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
    return new WithoutStops(discovery.around(source.createEnumerator(discovery)), false);
  }

  @Override
  public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> restoreEnumerator(
      SplitEnumeratorContext<KafkaPartitionSplit> context, KafkaSourceEnumState state)
      throws Exception {
    var discovery = new OneDiscovery<>(context);
    return new WithoutStops(
        discovery.around(source.restoreEnumerator(discovery, state)),
        state.assignedSplits().stream().anyMatch(split -> split.getStoppingOffset().isPresent()));
  }

  /**
   * Stores no stopping offsets, so that a state which has some is known to be of another kind of
   * run.
   */
  private static final class WithoutStops
      extends ForwardingEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> {
    private final boolean mayHaveForgotten;

    WithoutStops(
        SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> enumerator,
        boolean mayHaveForgotten) {
      super(enumerator);
      this.mayHaveForgotten = mayHaveForgotten;
    }

    @Override
    public void start() {
      if (mayHaveForgotten) {
        throw new PipelineException(
            "A KafkaSource with stopping offsets was last run by run(), which does not keep the"
                + " positions of the partitions that it has finished. Start anew with"
                + " fullRefresh(...).");
      }
      enumerator.start();
    }

    @Override
    public KafkaSourceEnumState snapshotState(long checkpointId) throws Exception {
      KafkaSourceEnumState state = enumerator.snapshotState(checkpointId);
      return new KafkaSourceEnumState(
          open(state.assignedSplits()),
          open(state.unassignedSplits()),
          state.initialDiscoveryFinished());
    }

    private static List<KafkaPartitionSplit> open(Collection<KafkaPartitionSplit> splits) {
      return splits.stream().map(PartitionsUntilNow::withoutStop).toList();
    }
  }
}
