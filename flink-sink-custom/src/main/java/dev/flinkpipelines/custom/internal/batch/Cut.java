package dev.flinkpipelines.custom.internal.batch;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * The chunks of one firing of the window: batches of {@code maxRows} each, and then a shorter one.
 */
record Cut(int generation, long firstId, long maxRows, List<Chunk> chunks) {
  long rows() {
    return chunks.stream().mapToLong(Chunk::rows).sum();
  }

  long batches() {
    return (rows() - 1) / maxRows + 1;
  }

  long weight() {
    return chunks.stream().mapToLong(Chunk::weight).sum();
  }

  /** Version 1 is the fields in order. */
  static final class Serializer implements SimpleVersionedSerializer<Cut> {
    @Override
    public int getVersion() {
      return 1;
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
      return out.getCopyOfBuffer();
    }

    @Override
    public Cut deserialize(int version, byte[] bytes) throws IOException {
      var in = new DataInputDeserializer(bytes);
      var cut = new Cut(in.readInt(), in.readLong(), in.readLong(), new ArrayList<>());
      for (int count = in.readInt(); count > 0; count--) {
        cut.chunks().add(Chunk.readFrom(in));
      }
      return cut;
    }
  }
}
