package dev.flinkpipelines.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.internal.row.ElementRow;
import io.delta.kernel.data.ArrayValue;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.MapValue;
import io.delta.kernel.defaults.internal.data.DefaultColumnarBatch;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DecimalType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructType;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;

/** Shows one field of some rows, or the elements of an array, as a Kernel column vector. */
record RowVector(
    DataType getDataType, int getSize, IntFunction<RowData> row, IntUnaryOperator position)
    implements ColumnVector {
  static ColumnarBatch batch(List<RowData> rows, StructType schema) {
    return new DefaultColumnarBatch(
        rows.size(),
        schema,
        IntStream.range(0, schema.length())
            .mapToObj(field ->
                new RowVector(schema.at(field).getDataType(), rows.size(), rows::get, _ -> field))
            .toArray(ColumnVector[]::new));
  }

  private static ColumnVector elements(ArrayData array, DataType type) {
    RowData elements = new ElementRow().of(array);
    return new RowVector(type, array.size(), _ -> elements, index -> index);
  }

  @Override
  public boolean isNullAt(int i) {
    return row.apply(i).isNullAt(position.applyAsInt(i));
  }

  @Override
  public boolean getBoolean(int i) {
    return row.apply(i).getBoolean(position.applyAsInt(i));
  }

  @Override
  public short getShort(int i) {
    return row.apply(i).getShort(position.applyAsInt(i));
  }

  @Override
  public int getInt(int i) {
    return row.apply(i).getInt(position.applyAsInt(i));
  }

  @Override
  public float getFloat(int i) {
    return row.apply(i).getFloat(position.applyAsInt(i));
  }

  @Override
  public double getDouble(int i) {
    return row.apply(i).getDouble(position.applyAsInt(i));
  }

  @Override
  public String getString(int i) {
    return new String(row.apply(i).getString(position.applyAsInt(i)).toBytes(), UTF_8);
  }

  @Override
  public byte[] getBinary(int i) {
    return row.apply(i).getBinary(position.applyAsInt(i));
  }

  @Override
  public void close() {}

  @Override
  public long getLong(int i) {
    if (getDataType instanceof LongType) {
      return row.apply(i).getLong(position.applyAsInt(i));
    }
    TimestampData time = row.apply(i).getTimestamp(position.applyAsInt(i), 6);
    return time.getMillisecond() * 1000 + time.getNanoOfMillisecond() / 1000;
  }

  @Override
  public BigDecimal getDecimal(int i) {
    var type = (DecimalType) getDataType;
    return row.apply(i)
        .getDecimal(position.applyAsInt(i), type.getPrecision(), type.getScale())
        .toBigDecimal();
  }

  @Override
  public ColumnVector getChild(int field) {
    var type = (StructType) getDataType;
    return new RowVector(
        type.at(field).getDataType(),
        getSize,
        i -> row.apply(i).getRow(position.applyAsInt(i), type.length()),
        _ -> field);
  }

  @Override
  public ArrayValue getArray(int i) {
    ColumnVector elements =
        elements(
            row.apply(i).getArray(position.applyAsInt(i)),
            ((ArrayType) getDataType).getElementType());
    return new Array(elements.getSize(), elements);
  }

  @Override
  public MapValue getMap(int i) {
    MapData map = row.apply(i).getMap(position.applyAsInt(i));
    var type = (MapType) getDataType;
    return new Entries(
        map.size(),
        elements(map.keyArray(), type.getKeyType()),
        elements(map.valueArray(), type.getValueType()));
  }

  private record Array(int getSize, ColumnVector getElements) implements ArrayValue {}

  private record Entries(int getSize, ColumnVector getKeys, ColumnVector getValues)
      implements MapValue {}
}
