package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.custom.internal.codec.Codec;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.commit.Backlog;
import dev.flinkpipelines.internal.commit.SendMetrics;
import dev.flinkpipelines.internal.flink.TaskOperator;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.internal.runtime.MemoryShare;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.BooleanSerializer;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;

/**
 * Serializes rows into chunks, so that only chunks or references to them cross the network and sit
 * in window state.
 */
final class Packer<T> extends TaskOperator<byte[]>
    implements OneInputStreamOperator<T, byte[]>, BoundedOneInput {
  private static final long serialVersionUID = 1L;
  private static final int CHUNK_BYTES = 2 << 20;

  private final FlowContext<T> flow;
  private final BatchStorage storage;
  private final long delayMillis;

  private transient Codec codec;
  private transient byte[] header;
  private transient ToIntFunction<T> router;
  private transient RowLocator<T> locator;
  private transient List<OpenChunk> chunks;
  private transient Backlog backlog;
  private transient MemoryShare memory;
  private transient long chunkBytes;
  private transient SendMetrics sent;

  private transient boolean timerIsSet;
  private transient long lastBarrier;
  private transient long lastCompleted;

  Packer(FlowContext<T> flow, BatchStorage storage, long delayMillis) {
    this.flow = flow;
    this.storage = storage;
    this.delayMillis = delayMillis;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    // Flink tells a task its restored checkpoint only if it has state. Without that id, new files
    // would be named like old orphans, and be deleted as such.
    context
        .getOperatorStateStore()
        .getListState(new ListStateDescriptor<>("marker", BooleanSerializer.INSTANCE))
        .update(List.of(true));
    lastCompleted = context.getRestoredCheckpointId().orElse(0);
    lastBarrier = lastCompleted;
    TypeSerializer<T> serializer = getRuntimeContext().createSerializer(flow.type());
    codec = Codec.of(serializer);
    header = new ChunkHeader<>(serializer, flow).encode();
    Sharding sharding = Sharding.of(flow);
    router = sharding.router(flow, task().info().getIndexOfThisSubtask());
    locator = new RowLocator<>(flow, task().info());
    chunks =
        IntStream.range(0, sharding.shards())
            .mapToObj(shard -> new OpenChunk(flow.flow(), shard, sharding, storage))
            .toList();
    backlog = new Backlog(flow, getRuntimeContext());
    memory = new MemoryShare();
    sent = SendMetrics.in(getMetricGroup());
  }

  @Override
  public void processElement(StreamRecord<T> element) throws Exception {
    OpenChunk chunk = chunks.get(shardOf(element.getValue()));
    if (chunk.isEmpty()) {
      begin(chunk);
    }
    try {
      codec.write(element.getValue(), chunk.buffer());
    } catch (RuntimeException e) {
      throw flow.fail("Flink cannot serialize a row: " + e, e);
    }
    chunk.countRow();
    if (chunk.buffer().length() >= chunkBytes) {
      send(chunk);
    }
  }

  private int shardOf(T element) {
    try {
      locator.next();
      return router.applyAsInt(element);
    } catch (PipelineException e) {
      throw flow.blame(locator.locate(e, element));
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Flink fails the task if a timer throws.
  private void begin(OpenChunk chunk) throws IOException, InterruptedException {
    backlog.awaitRoom();
    // A shard has two buffers, and each may have room for twice its chunk.
    chunkBytes =
        Math.clamp(
            memory.equalPart() / 4 / chunks.size(), 2 * OpenChunk.MAX_INLINE_BYTES, CHUNK_BYTES);
    memory.hold(chunks.stream().mapToLong(OpenChunk::memory).sum());
    chunk.buffer().write(header);
    if (!timerIsSet) {
      timerIsSet = true;
      getProcessingTimeService()
          .registerTimer(
              getProcessingTimeService().getCurrentProcessingTime() + delayMillis,
              time -> {
                timerIsSet = false;
                chunks.forEach(this::send);
              });
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws IOException {
    chunks.forEach(this::send);
    if (isStopping()) {
      // A clean stop leaves nothing pending, so that the sink can be changed or removed after it.
      output.collect(new StreamRecord<>(Chunk.END.encode()));
    }
    // A reference may run ahead of its file, but no barrier may.
    awaitFiles();
    lastBarrier = checkpointId;
    backlog.barrierPassed();
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    lastCompleted = checkpointId;
  }

  @Override
  public void endInput() throws IOException {
    chunks.forEach(this::send);
    awaitFiles();
    output.collect(new StreamRecord<>(Chunk.END.encode()));
  }

  private void send(OpenChunk open) {
    if (open.isEmpty()) {
      return;
    }
    try {
      Chunk chunk = open.seal(lastBarrier, lastCompleted);
      output.collect(new StreamRecord<>(chunk.encode()));
      sent.records().inc(chunk.rows());
      sent.bytes().inc(chunk.size());
    } catch (IOException e) {
      throw flow.blame(e);
    }
  }

  private void awaitFiles() {
    try {
      for (OpenChunk chunk : chunks) {
        chunk.awaitFiles();
      }
    } catch (IOException e) {
      throw flow.blame(e);
    }
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(() -> IOUtils.closeAll(chunks), memory, super::close);
  }
}
