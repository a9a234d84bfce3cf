package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.internal.runtime.Offload;
import dev.flinkpipelines.internal.runtime.Workers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.flink.core.memory.DataOutputSerializer;

/** The rows that a packer has for one shard. One buffer fills while the other is spilled. */
final class OpenChunk implements AutoCloseable {
  static final int MAX_INLINE_BYTES = 16 << 10;

  private static final int INITIAL_BYTES = 1 << 10;

  private final int shard;
  private final Sharding sharding;
  private final SpillFolder spills;
  private final Offload spiller;
  private DataOutputSerializer buffer = new DataOutputSerializer(INITIAL_BYTES);
  private DataOutputSerializer spare = new DataOutputSerializer(INITIAL_BYTES);
  private int rows;

  OpenChunk(String flow, int shard, Sharding sharding, BatchStorage storage) {
    this.shard = shard;
    this.sharding = sharding;
    this.spills = storage.spills(shard);
    this.spiller = new Offload("spill-" + flow, Workers.STORAGE);
  }

  boolean isEmpty() {
    return rows == 0;
  }

  /** Returns where the header and then the rows go. */
  DataOutputSerializer buffer() {
    return buffer;
  }

  void countRow() {
    rows++;
  }

  long memory() {
    return (long) buffer.getSharedBuffer().length + spare.getSharedBuffer().length;
  }

  /**
   * Ends the chunk. Its file may be under way yet, and its inline rows are valid until the next
   * row.
   */
  Chunk seal(long lastBarrier, long lastCompleted) throws IOException {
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
            shard,
            sharding,
            ByteBuffer.wrap(content, 0, file.isEmpty() ? size : 0));
    if (!file.isEmpty()) {
      spiller.start(() -> spills.folder().write(file, content, size));
      DataOutputSerializer drained = spare;
      spare = buffer;
      buffer = drained;
    }
    buffer.clear();
    rows = 0;
    return chunk;
  }

  void awaitFiles() throws IOException {
    spiller.await();
  }

  @Override
  public void close() {
    spiller.close();
  }
}
