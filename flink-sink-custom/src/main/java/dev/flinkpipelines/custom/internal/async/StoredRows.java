package dev.flinkpipelines.custom.internal.async;

import dev.flinkpipelines.custom.internal.batch.ChunkHeader;
import dev.flinkpipelines.failure.PipelineException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** The form of unsent rows in a checkpoint: version 1, a {@link ChunkHeader}, and then the rows. */
record StoredRows<T>(ChunkHeader<T> header, ClassLoader classes) {
  private static final int VERSION = 1;

  byte[] encode(List<T> rows) throws IOException {
    var out = new DataOutputSerializer(1024);
    out.writeByte(VERSION);
    out.write(header.encode());
    out.writeInt(rows.size());
    for (T row : rows) {
      header.serializer().serialize(row, out);
    }
    return out.getCopyOfBuffer();
  }

  List<T> decode(byte[] stored) throws IOException {
    var in = new DataInputDeserializer(stored);
    int version = in.readByte();
    if (version != VERSION) {
      throw new PipelineException(
          "its pending rows have version " + version + ", which this release cannot read.");
    }
    TypeSerializer<T> serializer = header.serializerFor(in, classes);
    List<T> rows = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      rows.add(serializer.deserialize(in));
    }
    return rows;
  }
}
