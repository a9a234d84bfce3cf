package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.failure.PipelineException;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * Consecutive rows of one subtask for one shard, held inline or in a spill file. Its stored form,
 * in window state and inside a {@link Cut}, is a version byte and then these fields. Version 1 has
 * no shard and no sharding.
 *
 * @param size the bytes of its content, wherever that is
 * @param checksum the content's CRC-32C
 * @param file the spill file, or empty if the content is inline
 * @param deletableBefore once the chunk is handled, spill files whose names sort before this can go
 */
record Chunk(
    int rows,
    int size,
    int checksum,
    String file,
    String deletableBefore,
    int shard,
    Sharding sharding,
    ByteBuffer inline) {
  /** Tells the trigger that a subtask's input has ended. Timers do not fire after that. */
  static final Chunk END = new Chunk(0, 0, 0, "", "", 0, Sharding.SINGLE, ByteBuffer.allocate(0));

  private static final int VERSION = 2;

  /** Inline rows sit on the heap and in each checkpoint, so fewer of them may pile up. */
  private static final int INLINE_WEIGHT = 32;

  /** Returns what the chunk counts towards the backlog. */
  long weight() {
    return file.isEmpty() ? (long) size * INLINE_WEIGHT : size;
  }

  static int checksum(byte[] content, int size) {
    var crc = new CRC32C();
    crc.update(content, 0, size);
    return (int) crc.getValue();
  }

  byte[] encode() throws IOException {
    var out = new DataOutputSerializer(128 + inline.remaining());
    writeTo(out);
    return out.getCopyOfBuffer();
  }

  static Chunk decode(byte[] bytes) throws IOException {
    return readFrom(new DataInputDeserializer(bytes));
  }

  void writeTo(DataOutput out) throws IOException {
    out.writeByte(VERSION);
    out.writeInt(rows);
    out.writeInt(size);
    out.writeInt(checksum);
    out.writeUTF(file);
    out.writeUTF(deletableBefore);
    out.writeInt(shard);
    sharding.writeTo(out);
    out.write(content());
  }

  static Chunk readFrom(DataInput in) throws IOException {
    int version = in.readByte();
    if (version < 1 || version > VERSION) {
      throw new PipelineException(
          "its pending rows have version " + version + ", which this release cannot read.");
    }
    int rows = in.readInt();
    int size = in.readInt();
    int checksum = in.readInt();
    String file = in.readUTF();
    String deletableBefore = in.readUTF();
    int shard = version == 1 ? 0 : in.readInt();
    Sharding sharding = version == 1 ? Sharding.SINGLE : Sharding.readFrom(in);
    byte[] inline = new byte[file.isEmpty() ? size : 0];
    in.readFully(inline);
    return new Chunk(
        rows, size, checksum, file, deletableBefore, shard, sharding, ByteBuffer.wrap(inline));
  }

  /** Returns the inline content. */
  byte[] content() {
    byte[] content = new byte[inline.remaining()];
    inline.duplicate().get(content);
    return content;
  }
}
