package dev.flinkpipelines.custom.internal.batch;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * One shard's chunks of one firing of the window: batches of {@code maxRows} each, and then a
 * shorter one.
 *
 * @param fence to pass before the first batch. A cut that has one may have no chunks.
 */
record Cut(
    int generation,
    long firstId,
    long maxRows,
    List<Chunk> chunks,
    int shard,
    @Nullable Fence fence) {
  long rows() {
    return chunks.stream().mapToLong(Chunk::rows).sum();
  }

  long batches() {
    return Math.ceilDiv(rows(), maxRows);
  }

  /** Returns how many things a shard does for it, and records one by one. */
  long steps() {
    return batches() + (fence == null ? 0 : 1);
  }

  long weight() {
    return chunks.stream().mapToLong(Chunk::weight).sum();
  }

  /** Returns a name. Once this cut is handled, spill files that sort before it can go. */
  String deletableBefore() {
    return chunks.stream()
        .map(Chunk::deletableBefore)
        .max(Comparator.naturalOrder())
        .orElse(fence == null ? "" : fence.deletableBefore());
  }

  /** Version 2 is the fields in order. Version 1 ends after the chunks. */
  static final class Serializer implements SimpleVersionedSerializer<Cut> {
    @Override
    public int getVersion() {
      return 2;
    }

    @Override
    public byte[] serialize(Cut cut) throws IOException {
      var out = new DataOutputSerializer(256);
      out.writeInt(cut.generation());
      out.writeLong(cut.firstId());
      out.writeLong(cut.maxRows());
      out.writeInt(cut.chunks().size());
      for (Chunk chunk : cut.chunks()) {
        chunk.writeTo(out);
      }
      out.writeInt(cut.shard());
      Fence fence = cut.fence();
      out.writeBoolean(fence != null);
      if (fence != null) {
        out.writeUTF(fence.id());
        out.writeInt(fence.shards());
        out.writeUTF(fence.deletableBefore());
      }
      return out.getCopyOfBuffer();
    }

    @Override
    public Cut deserialize(int version, byte[] bytes) throws IOException {
      var in = new DataInputDeserializer(bytes);
      int generation = in.readInt();
      long firstId = in.readLong();
      long maxRows = in.readLong();
      List<Chunk> chunks = new ArrayList<>();
      for (int count = in.readInt(); count > 0; count--) {
        chunks.add(Chunk.readFrom(in));
      }
      int shard = version == 1 ? 0 : in.readInt();
      Fence fence =
          version > 1 && in.readBoolean()
              ? new Fence(in.readUTF(), in.readInt(), in.readUTF())
              : null;
      return new Cut(generation, firstId, maxRows, chunks, shard, fence);
    }
  }
}
