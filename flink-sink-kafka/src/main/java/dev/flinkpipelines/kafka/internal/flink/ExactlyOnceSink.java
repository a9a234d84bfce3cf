package dev.flinkpipelines.kafka.internal.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.kafka.internal.producer.ClusterProbe;
import dev.flinkpipelines.kafka.internal.producer.KafkaErrors;
import dev.flinkpipelines.kafka.internal.producer.ProducerSetup;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.SupportsWriterState;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.KafkaSinkBuilder;
import org.apache.flink.connector.kafka.sink.KafkaWriterState;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPostCommitTopology;
import org.apache.flink.streaming.api.datastream.DataStream;

/**
 * Sends each checkpoint's records in a transaction, which commits once the checkpoint is complete.
 */
public record ExactlyOnceSink<T>(FlowContext<T> flow, ProducerSetup format)
    implements Sink<T>,
        SupportsWriterState<T, KafkaWriterState>,
        SupportsCommitter<KafkaCommittable>,
        SupportsPostCommitTopology<KafkaCommittable> {

  static <E> KafkaSinkBuilder<E> builder(FlowContext<?> flow, DeliveryGuarantee guarantee) {
    return KafkaSink.<E>builder()
        .setDeliveryGuarantee(guarantee)
        .setTransactionalIdPrefix(transactionPrefix(FlowIdentity.of(flow)))
        // With pooled ids, restoring a snapshot a second time would look like being fenced.
        .setTransactionNamingStrategy(TransactionNamingStrategy.INCREMENTING);
  }

  /** The storage is part of it, or a staging copy of a pipeline would fence the production one. */
  public static String transactionPrefix(FlowIdentity flow) {
    String unique =
        (flow.storage() == null ? "" : flow.storage().pipeline())
            + "\n"
            + flow.pipeline()
            + "\n"
            + flow.id();
    return flow.pipeline()
        + "-"
        + flow.id()
        + "-"
        + Long.toHexString(
            UUID.nameUUIDFromBytes(unique.getBytes(UTF_8)).getLeastSignificantBits());
  }

  @Override
  public SinkWriter<T> createWriter(WriterInitContext task) {
    return restoreWriter(task, List.of());
  }

  @Override
  public StatefulSinkWriter<T, KafkaWriterState> restoreWriter(
      WriterInitContext task, Collection<KafkaWriterState> state) {
    KafkaErrors errors = open(task);
    return new RecordWriter<>(
        flow,
        format,
        DeliveryGuarantee.EXACTLY_ONCE,
        errors,
        WriterContext.inTask(task, errors),
        ClusterProbe.isFirstContact(task),
        state);
  }

  @Override
  public Committer<KafkaCommittable> createCommitter(CommitterInitContext task) throws IOException {
    KafkaErrors errors = open(task);
    return new StrictCommitter(
        RecordWriter.flinkSink(flow, DeliveryGuarantee.EXACTLY_ONCE, errors.settings())
            .createCommitter(task),
        errors,
        new CommitMarks(FlowIdentity.of(flow)));
  }

  /** Kafka keeps no epoch for us, so only the pipeline's storage can reveal a rewind. */
  private KafkaErrors open(InitContext task) {
    SinkOptions options = flow.resolveOptions();
    try {
      FlowIdentity.of(flow).claim();
    } catch (IOException | PipelineException e) {
      throw flow.blame(e);
    }
    Long rewoundTo = FlowIdentity.of(flow).rewoundTo();
    if (rewoundTo != null
        && task.getRestoredCheckpointId().equals(OptionalLong.of(rewoundTo))
        && !options.get(CommitProtocol.ALLOW_REWIND)) {
      throw flow.fail(
          "the flow has committed past the restored snapshot (checkpoint %d), so its records would be sent twice. Restore the newest snapshot, or set the sink option 'allowRewind' to true for one run."
              .formatted(rewoundTo),
          null);
    }
    return new KafkaErrors(flow, format.settings(options));
  }

  @Override
  public SimpleVersionedSerializer<KafkaWriterState> getWriterStateSerializer() {
    return unconnected().getWriterStateSerializer();
  }

  @Override
  public SimpleVersionedSerializer<KafkaCommittable> getCommittableSerializer() {
    return unconnected().getCommittableSerializer();
  }

  @Override
  public void addPostCommitTopology(DataStream<CommittableMessage<KafkaCommittable>> committables) {
    unconnected().addPostCommitTopology(committables);
  }

  /**
   * Returns Flink's sink for the calls that are made in the client, where no secret is resolved.
   */
  private KafkaSink<T> unconnected() {
    return ExactlyOnceSink.<T>builder(flow, DeliveryGuarantee.EXACTLY_ONCE)
        .setBootstrapServers("")
        .setRecordSerializer((element, context, timestamp) -> null)
        .build();
  }
}
