package dev.flinkpipelines.row;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Boxer;
import dev.flinkpipelines.internal.row.ColumnTypes;
import dev.flinkpipelines.internal.row.DocumentFields;
import dev.flinkpipelines.internal.row.ValueAccessor;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * Turns a stream's elements into {@link RowData}. A value that does not fit its column raises a
 * {@link PipelineException} that names the column; it never becomes null.
 *
 * <p>An instance belongs to one thread.
 */
public final class RowMapper<T> {
  private final DocumentFields columns;
  private final Function<Object, RowData> converter;

  private RowMapper(DocumentFields columns, Function<Object, RowData> converter) {
    this.columns = columns;
    this.converter = converter;
  }

  /**
   * Derives the columns of a stream. An element with no fields is one column named {@code value}.
   *
   * @throws PipelineException with one problem for each field that cannot be a column
   */
  public static <T> RowMapper<T> of(TypeInformation<T> elements) {
    return of(elements, List.of());
  }

  /** Does the same, and adds a column of text for each of these names that leads into a VARIANT. */
  public static <T> RowMapper<T> of(TypeInformation<T> elements, List<String> named) {
    LogicalType type = ColumnTypes.of(elements);
    if (type instanceof RowType row) {
      return new RowMapper<>(
          new DocumentFields(row, false, named),
          Boxer.rows(
              new ValueAccessor(row, ""), IntStream.range(0, row.getFieldCount()).toArray()));
    }
    var single = new Boxer(new ValueAccessor(type, "value"));
    return new RowMapper<>(
        new DocumentFields(
            RowType.of(new LogicalType[] {type}, new String[] {"value"}),
            type.is(LogicalTypeRoot.VARIANT),
            named),
        value -> GenericRowData.of(single.box(value)));
  }

  /** Returns the columns. Every type in it is nullable, and structs are {@link RowType}s. */
  public RowType type() {
    return columns.type();
  }

  /** Returns the element as a row, which may share memory with it. */
  public RowData toRow(T element) {
    return columns.addTo(element instanceof RowData row ? row : converter.apply(element));
  }

  /** Returns whether an element takes an earlier row back. */
  public static boolean isRetraction(Object element) {
    RowKind kind = kindOf(element);
    return kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE;
  }

  /** Returns the kind of change that an element stands for. Only rows can be other than inserts. */
  public static RowKind kindOf(Object element) {
    if (element instanceof RowData row) {
      return row.getRowKind();
    }
    return element instanceof Row row ? row.getKind() : RowKind.INSERT;
  }
}
