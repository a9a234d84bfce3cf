package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.row.RowMapper;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.NullType;
import org.apache.flink.table.types.logical.RowType;

/** Converts only some of an element's columns, so that a value in another one cannot fail it. */
public final class SomeColumns {
  private SomeColumns() {}

  /** Returns what makes rows of the usual width, of which only the wanted columns may be read. */
  public static <T> Function<T, RowData> reader(
      TypeInformation<T> elements, IntPredicate isWanted) {
    if (!(ColumnTypes.of(elements) instanceof RowType all)) {
      return RowMapper.of(elements)::toRow;
    }
    LogicalType[] types = new LogicalType[all.getFieldCount()];
    Arrays.setAll(types, column -> isWanted.test(column) ? all.getTypeAt(column) : new NullType());
    Converters.Converter converter =
        Converters.of(RowType.of(types, all.getFieldNames().toArray(String[]::new)), "");
    return element -> (RowData) converter.convert(element);
  }
}
