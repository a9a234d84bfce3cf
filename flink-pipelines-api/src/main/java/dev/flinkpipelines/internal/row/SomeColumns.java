package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.row.RowMapper;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Converts only some of an element's columns, so that the others cost nothing and cannot fail it.
 */
public final class SomeColumns {
  private SomeColumns() {}

  /** Returns what makes rows of the usual width, of which only the wanted columns may be read. */
  public static <T> Function<T, RowData> reader(
      TypeInformation<T> elements, IntPredicate isWanted) {
    return reader(elements, RowMapper.of(elements), isWanted);
  }

  /** Does the same for the columns of a mapper, which may take some from inside documents. */
  public static <T> Function<T, RowData> reader(
      TypeInformation<T> elements, RowMapper<T> mapper, IntPredicate isWanted) {
    int[] wanted = IntStream.range(0, mapper.type().getFieldCount()).filter(isWanted).toArray();
    return ColumnTypes.of(elements) instanceof RowType own
            && IntStream.of(wanted).allMatch(column -> column < own.getFieldCount())
        ? Boxer.rows(new ValueAccessor(own, ""), wanted)::apply
        : mapper::toRow;
  }

  /**
   * Returns what gives elements to a {@link RowAccessor} of a mapper's columns: as they are, if it
   * can.
   */
  public static <T> Function<T, Object> accessible(
      TypeInformation<T> elements, RowMapper<T> mapper) {
    return ColumnTypes.of(elements) instanceof RowType own
            && own.getFieldCount() == mapper.type().getFieldCount()
        ? element -> element
        : mapper::toRow;
  }
}
