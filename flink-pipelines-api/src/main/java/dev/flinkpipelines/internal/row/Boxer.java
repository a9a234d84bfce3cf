package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.row.RowMapper;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A sink that puts each value into Flink's internal form, for code that needs a row. One thread
 * uses it.
 */
public final class Boxer extends ValueSink {
  private final ValueAccessor column;
  private final LogicalTypeRoot type;
  private final UnaryOperator<Object> objects;
  private @Nullable Object value;

  public Boxer(ValueAccessor column) {
    this.column = column;
    this.type = column.type().getTypeRoot();
    this.objects =
        switch (column.type()) {
          case RowType row ->
              rows(column, IntStream.range(0, row.getFieldCount()).toArray())::apply;
          case ArrayType _ -> {
            Function<Object, ArrayData> arrays = arrays(Elements.valuesOf(column));
            yield array -> array instanceof ArrayData ? array : arrays.apply(array);
          }
          case MapType _ -> {
            Function<Object, ArrayData> keys = arrays(Elements.keysOf(column));
            Function<Object, ArrayData> values = arrays(Elements.valuesOf(column));
            yield map ->
                map instanceof MapData ? map : new Entries(keys.apply(map), values.apply(map));
          }
          default -> UnaryOperator.identity();
        };
  }

  /**
   * Returns what turns structs into rows, of which only the fields at some positions may be read.
   */
  public static Function<Object, RowData> rows(ValueAccessor struct, int[] positions) {
    int arity = struct.type().getChildren().size();
    var accessor = new RowAccessor(struct, positions);
    Boxer[] fields = accessor.columns().stream().map(Boxer::new).toArray(Boxer[]::new);
    return value -> {
      if (value instanceof RowData row) {
        return row;
      }
      accessor.copy(value, fields);
      var row = new GenericRowData(RowMapper.kindOf(value), arity);
      for (int i = 0; i < fields.length; i++) {
        row.setField(positions[i], fields[i].take());
      }
      return row;
    };
  }

  private static Function<Object, ArrayData> arrays(Elements elements) {
    var element = new Boxer(elements.element());
    return container -> {
      @Nullable Object[] values = new Object[elements.open(container)];
      for (int i = 0; i < values.length; i++) {
        elements.copy(i, element);
        values[i] = element.take();
      }
      return new GenericArrayData(values);
    };
  }

  /** Returns a Java value of the column in Flink's internal form. */
  public @Nullable Object box(@Nullable Object given) {
    column.copy(given, this);
    return take();
  }

  /** Returns the value that was put last, which may share memory with its source. */
  public @Nullable Object take() {
    Object taken = value;
    value = null;
    return taken;
  }

  @Override
  public void putNull() {
    value = null;
  }

  @Override
  public void putBits(long bits) {
    value =
        switch (type) {
          case BOOLEAN -> bits != 0;
          case TINYINT -> (byte) bits;
          case SMALLINT -> (short) bits;
          case INTEGER, DATE -> (int) bits;
          case FLOAT -> Float.intBitsToFloat((int) bits);
          case DOUBLE -> Double.longBitsToDouble(bits);
          default -> bits;
        };
  }

  @Override
  public void putText(String text) {
    value = StringData.fromString(text);
  }

  @Override
  public void putBytes(byte[] bytes, int from, int count) {
    if (type == LogicalTypeRoot.VARCHAR) {
      value = StringData.fromBytes(bytes, from, count);
    } else {
      value = count == bytes.length ? bytes : Arrays.copyOfRange(bytes, from, from + count);
    }
  }

  @Override
  public void putObject(Object given) {
    value = objects.apply(given);
  }
}
