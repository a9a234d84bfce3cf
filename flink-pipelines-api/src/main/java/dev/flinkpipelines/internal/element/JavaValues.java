package dev.flinkpipelines.internal.element;

import dev.flinkpipelines.internal.flink.Values;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Turns Flink's internal values into those of a {@link ColumnsInfo}, which share no memory with
 * them.
 */
public final class JavaValues {
  private JavaValues() {}

  /**
   * Returns what makes rows of the same kind, whose fields can be read by position and by name at
   * every depth.
   */
  public static Function<RowData, Row> rows(RowType type) {
    UnaryOperator<Object> convert = of(type);
    return data -> {
      var row = (Row) convert.apply(data);
      row.setKind(data.getRowKind());
      return row;
    };
  }

  /** Returns what reads one column of a row. */
  public static Function<RowData, @Nullable Object> column(RowType type, int position) {
    RowData.FieldGetter getter =
        RowData.createFieldGetter(type.getTypeAt(position).copy(true), position);
    UnaryOperator<Object> convert = of(type.getTypeAt(position));
    return row -> {
      Object value = getter.getFieldOrNull(row);
      return value == null ? null : convert.apply(value);
    };
  }

  private static UnaryOperator<Object> of(LogicalType type) {
    return switch (type) {
      case RowType struct -> {
        List<Function<RowData, @Nullable Object>> fields =
            IntStream.range(0, struct.getFieldCount())
                .mapToObj(position -> column(struct, position))
                .toList();
        Function<@Nullable Object[], Object> named = Values.rowsNamed(struct.getFieldNames());
        yield value ->
            named.apply(fields.stream().map(field -> field.apply((RowData) value)).toArray());
      }
      case ArrayType array -> elements(array.getElementType())::apply;
      case MapType map -> {
        Function<Object, @Nullable Object[]> keys = elements(map.getKeyType());
        Function<Object, @Nullable Object[]> values = elements(map.getValueType());
        yield value -> {
          Iterator<@Nullable Object> next =
              Arrays.asList(values.apply(((MapData) value).valueArray())).iterator();
          Map<@Nullable Object, @Nullable Object> entries = new HashMap<>();
          for (Object key : keys.apply(((MapData) value).keyArray())) {
            entries.put(key, next.next());
          }
          return entries;
        };
      }
      default -> SingleValues.toJava(ColumnsInfo.of(type).getTypeClass(), type, "");
    };
  }

  private static Function<Object, @Nullable Object[]> elements(LogicalType type) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
    UnaryOperator<Object> convert = of(type);
    Class<?> component = ColumnsInfo.of(type).getTypeClass();
    return value -> {
      var array = (ArrayData) value;
      @Nullable Object[] elements = (Object[]) Array.newInstance(component, array.size());
      for (int i = 0; i < elements.length; i++) {
        Object element = getter.getElementOrNull(array, i);
        elements[i] = element == null ? null : convert.apply(element);
      }
      return elements;
    };
  }
}
