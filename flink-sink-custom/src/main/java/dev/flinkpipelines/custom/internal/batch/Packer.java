package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.internal.commit.Backlog;
import dev.flinkpipelines.internal.flink.TaskOperator;
import dev.flinkpipelines.internal.runtime.MemoryShare;
import dev.flinkpipelines.internal.runtime.Offload;
import dev.flinkpipelines.internal.runtime.Workers;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.BooleanSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Serializes rows into chunks, so that only chunks or references to them cross the network and sit
 * in window state.
 */
final class Packer<T> extends TaskOperator<byte[]>
    implements OneInputStreamOperator<T, byte[]>, BoundedOneInput {
  private static final long serialVersionUID = 1L;
  private static final int CHUNK_BYTES = 2 << 20;
  private static final int MAX_INLINE_BYTES = 16 << 10;

  private final FlowContext<T> flow;
  private final SpillFolder spills;
  private final long delayMillis;

  private transient TypeSerializer<T> serializer;
  private transient byte[] header;
  private transient DataOutputSerializer buffer;
  private transient DataOutputSerializer spare;
  private transient Offload spiller;
  private transient Backlog backlog;
  private transient MemoryShare memory;
  private transient long chunkBytes;
  private transient Counter recordsSent;
  private transient Counter bytesSent;
  private transient int rows;
  private transient boolean timerIsSet;
  private transient long lastBarrier;
  private transient long lastCompleted;

  Packer(FlowContext<T> flow, SpillFolder spills, long delayMillis) {
    this.flow = flow;
    this.spills = spills;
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
    serializer = getRuntimeContext().createSerializer(flow.type());
    header = new ChunkHeader<>(serializer, flow).encode();
    buffer = new DataOutputSerializer(MAX_INLINE_BYTES);
    spare = new DataOutputSerializer(MAX_INLINE_BYTES);
    spiller = new Offload("spill-" + flow.flow(), Workers.STORAGE);
    backlog = new Backlog(flow, getRuntimeContext());
    memory = new MemoryShare();
    recordsSent = getMetricGroup().counter("numRecordsSend");
    bytesSent = getMetricGroup().counter("numBytesSend");
  }

  @Override
  public void processElement(StreamRecord<T> element) throws Exception {
    if (rows == 0) {
      beginChunk();
    }
    try {
      serializer.serialize(element.getValue(), buffer);
    } catch (RuntimeException e) {
      throw flow.fail("Flink cannot serialize a row: " + e, e);
    }
    rows++;
    if (buffer.length() >= chunkBytes) {
      send();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Flink fails the task if a timer throws.
  private void beginChunk() throws IOException, InterruptedException {
    backlog.awaitRoom();
    // There are two buffers, and each may have room for twice its chunk.
    chunkBytes = Math.clamp(memory.equalPart() / 4, 2 * MAX_INLINE_BYTES, CHUNK_BYTES);
    memory.hold((long) buffer.getSharedBuffer().length + spare.getSharedBuffer().length);
    buffer.write(header);
    if (!timerIsSet) {
      timerIsSet = true;
      getProcessingTimeService()
          .registerTimer(
              getProcessingTimeService().getCurrentProcessingTime() + delayMillis,
              time -> {
                timerIsSet = false;
                send();
              });
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws IOException {
    send();
    if (isStopping()) {
      // A clean stop leaves nothing pending, so that the sink can be changed or removed after it.
      output.collect(new StreamRecord<>(Chunk.END.encode()));
    }
    // A reference may run ahead of its file, but no barrier may.
    spill(() -> {});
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
    send();
    spill(() -> {});
    output.collect(new StreamRecord<>(Chunk.END.encode()));
  }

  private void send() throws IOException {
    if (rows == 0) {
      return;
    }
    int size = buffer.length();
    String file = size > MAX_INLINE_BYTES ? spills.prefix(lastBarrier) + UUID.randomUUID() : "";
    byte[] content = buffer.getSharedBuffer();
    // Files named before the last complete checkpoint were sent ahead of its barrier, by every
    // packer. So once this chunk is handled, any that are left are orphans and may be deleted.
    var chunk =
        new Chunk(
            rows,
            size,
            Chunk.checksum(content, size),
            file,
            spills.prefix(lastCompleted),
            ByteBuffer.wrap(content, 0, file.isEmpty() ? size : 0));
    if (!file.isEmpty()) {
      spill(() -> spills.folder().write(file, content, size));
      DataOutputSerializer drained = spare;
      spare = buffer;
      buffer = drained;
    }
    output.collect(new StreamRecord<>(chunk.encode()));
    recordsSent.inc(rows);
    bytesSent.inc(size);
    buffer.clear();
    rows = 0;
  }

  /** Waits until the last file is written, and starts on the next. */
  private void spill(ThrowingRunnable<IOException> write) {
    try {
      spiller.start(write);
    } catch (IOException e) {
      throw flow.blame(e);
    }
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(spiller, memory, super::close);
  }
}
