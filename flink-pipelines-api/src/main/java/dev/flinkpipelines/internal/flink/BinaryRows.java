package dev.flinkpipelines.internal.flink;

import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.data.writer.BinaryWriter;
import org.apache.flink.table.runtime.typeutils.InternalSerializers;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Puts rows into Flink's binary form, which it copies and sends as plain bytes, and in which the
 * planner's code can read any map. One thread uses it.
 */
public final class BinaryRows implements UnaryOperator<RowData> {
  private final LogicalType[] types;
  private final TypeSerializer<?>[] serializers;
  private final BinaryRowData binary;
  private final BinaryRowWriter writer;

  public BinaryRows(RowType columns) {
    types = columns.getChildren().toArray(LogicalType[]::new);
    serializers =
        Stream.of(types).map(InternalSerializers::create).toArray(TypeSerializer<?>[]::new);
    binary = new BinaryRowData(types.length);
    writer = new BinaryRowWriter(binary);
  }

  /** Flink's serializer does the same through a getter for each field, at twice the cost. */
  @Override
  @SuppressWarnings("deprecation")
  public RowData apply(RowData row) {
    if (!(row instanceof GenericRowData fields)) {
      return row;
    }
    writer.reset();
    writer.writeRowKind(row.getRowKind());
    for (int i = 0; i < types.length; i++) {
      Object value = fields.getField(i);
      if (value == null) {
        writer.setNullAt(i);
      } else {
        BinaryWriter.write(writer, i, value, types[i], serializers[i]);
      }
    }
    writer.complete();
    return binary.copy();
  }
}
