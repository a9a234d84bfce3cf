package dev.flinkpipelines.internal.change;

import dev.flinkpipelines.row.RowMapper;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Compares and remakes a changelog's elements apart from their kinds. One thread uses it. */
public final class Changes<T> {
  private final TypeSerializer<T> serializer;
  private final DataOutputSerializer buffer = new DataOutputSerializer(256);

  public Changes(TypeSerializer<T> serializer) {
    this.serializer = serializer;
  }

  /** Returns a change's row, in a form that is the same for its insert and its retraction. */
  public byte[] rowOf(T change) throws IOException {
    RowKind kind = RowMapper.kindOf(change);
    buffer.clear();
    serializer.serialize(setKind(change, RowKind.INSERT), buffer);
    setKind(change, kind);
    return buffer.getCopyOfBuffer();
  }

  public T of(RowKind kind, byte[] row) throws IOException {
    return setKind(serializer.deserialize(new DataInputDeserializer(row)), kind);
  }

  T copy(RowKind kind, T change) {
    return setKind(serializer.copy(change), kind);
  }

  private T setKind(T change, RowKind kind) {
    if (change instanceof Row row) {
      row.setKind(kind);
    } else {
      ((RowData) change).setRowKind(kind);
    }
    return change;
  }
}
