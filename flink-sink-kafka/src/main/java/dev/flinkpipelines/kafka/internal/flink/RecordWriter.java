package dev.flinkpipelines.kafka.internal.flink;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.internal.runtime.MemoryShare;
import dev.flinkpipelines.kafka.internal.producer.ClusterProbe;
import dev.flinkpipelines.kafka.internal.producer.KafkaErrors;
import dev.flinkpipelines.kafka.internal.producer.ProducerSettings;
import dev.flinkpipelines.kafka.internal.producer.ProducerSetup;
import dev.flinkpipelines.kafka.internal.producer.RecordMapper;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaCommittable;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.KafkaWriterState;
import org.apache.flink.connector.kafka.sink.TwoPhaseCommittingStatefulSink;
import org.apache.flink.connector.kafka.sink.TwoPhaseCommittingStatefulSink.PrecommittingStatefulSinkWriter;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Maps rows to records for Flink's Kafka writer, and explains its failures. */
final class RecordWriter<T>
    implements StatefulSinkWriter<T, KafkaWriterState>, CommittingSinkWriter<T, KafkaCommittable> {
  private final KafkaErrors errors;
  private final RecordMapper<T> records;
  private final ClusterProbe probe;
  private final RowLocator<T> locator;
  private final MemoryShare memory = new MemoryShare();
  private final boolean rowsNameTopics;
  private final StatefulSinkWriter<ProducerRecord<byte[], byte[]>, KafkaWriterState> writer;
  private final CommittingSinkWriter<ProducerRecord<byte[], byte[]>, KafkaCommittable> transactions;

  RecordWriter(
      FlowContext<T> flow,
      ProducerSetup format,
      DeliveryGuarantee guarantee,
      KafkaErrors errors,
      WriterContext context,
      boolean firstContact,
      Collection<KafkaWriterState> state) {
    ProducerSettings settings = errors.settings();
    this.errors = errors;
    this.locator = new RowLocator<>(flow, context.getTaskInfo());
    this.rowsNameTopics = settings.topic().isEmpty();
    this.probe = new ClusterProbe(settings, firstContact);
    try {
      records = new RecordMapper<>(flow, settings, format.serializers(), context);
      probe.checkStart();
      if (settings.topic().isPresent()) {
        settings = settings.withBatchesUpTo(probe.batchLimit(settings.topic().get()));
      }
      TwoPhaseCommittingStatefulSink<
              ProducerRecord<byte[], byte[]>, KafkaWriterState, KafkaCommittable>
          sink = flinkSink(flow, guarantee, settings.withBufferFrom(memory));
      PrecommittingStatefulSinkWriter<
              ProducerRecord<byte[], byte[]>, KafkaWriterState, KafkaCommittable>
          restored = sink.restoreWriter(context, state);
      writer = restored;
      transactions = restored;
    } catch (Exception e) {
      memory.close();
      throw errors.explain(e);
    }
  }

  /** Builds Flink's sink. Call it in the job, where the secrets are resolved. */
  static KafkaSink<ProducerRecord<byte[], byte[]>> flinkSink(
      FlowContext<?> flow, DeliveryGuarantee guarantee, ProducerSettings settings) {
    return ExactlyOnceSink.<ProducerRecord<byte[], byte[]>>builder(flow, guarantee)
        .setKafkaProducerConfig(settings.toProperties())
        .setRecordSerializer((record, context, timestamp) -> record)
        .build();
  }

  @Override
  public void write(T element, Context context) {
    try {
      ProducerRecord<byte[], byte[]> record = recordOf(element);
      if (rowsNameTopics || record.partition() != null) {
        probe.check(record.topic(), record.partition());
      }
      writer.write(record, context);
    } catch (Exception e) {
      throw errors.explain(e);
    }
  }

  @Override
  public void flush(boolean endOfInput) {
    explained(() -> {
      writer.flush(endOfInput);
      return this;
    });
  }

  @Override
  public Collection<KafkaCommittable> prepareCommit() {
    return explained(transactions::prepareCommit);
  }

  @Override
  public List<KafkaWriterState> snapshotState(long checkpointId) {
    return explained(() -> writer.snapshotState(checkpointId));
  }

  @Override
  public void close() {
    memory.close();
    explained(() -> {
      writer.close();
      return this;
    });
  }

  private ProducerRecord<byte[], byte[]> recordOf(T element) throws IOException {
    try {
      locator.next();
      return records.map(element);
    } catch (PipelineException e) {
      throw locator.locate(e, element);
    }
  }

  private <R> R explained(Callable<R> call) {
    try {
      return call.call();
    } catch (Exception e) {
      throw errors.explain(e);
    }
  }
}
