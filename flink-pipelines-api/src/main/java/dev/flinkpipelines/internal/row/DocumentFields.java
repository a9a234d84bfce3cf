package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.failure.PipelineException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;
import org.jspecify.annotations.Nullable;

/**
 * Columns of text that are taken from inside documents, so that an option can name them. One thread
 * uses it.
 */
public final class DocumentFields {
  private final RowType type;
  private final List<Field> fields = new ArrayList<>();

  private record Field(String name, int document, List<String> path) {}

  /**
   * Finds those among some names that lead into a document: {@code payload.id} or, if the element
   * is one, {@code id}.
   */
  public DocumentFields(RowType own, boolean isDocument, List<String> names) {
    List<RowType.RowField> columns = new ArrayList<>(own.getFields());
    for (String name : names) {
      List<String> path = List.of(name.split("\\.", -1));
      int document =
          IntStream.range(0, own.getFieldCount())
              .filter(i -> own.getTypeAt(i).is(LogicalTypeRoot.VARIANT))
              .filter(i -> own.getFieldNames().get(i).equalsIgnoreCase(path.getFirst()))
              .findFirst()
              .orElse(-1);
      if ((isDocument || document >= 0)
          && columns.stream().noneMatch(column -> column.getName().equalsIgnoreCase(name))) {
        columns.add(new RowType.RowField(name, VarCharType.STRING_TYPE));
        fields.add(
            document < 0
                ? new Field(name, 0, path)
                : new Field(name, document, path.subList(1, path.size())));
      }
    }
    type = new RowType(columns);
  }

  /** Returns the element's own columns, and then these. */
  public RowType type() {
    return type;
  }

  public RowData addTo(RowData row) {
    if (fields.isEmpty()) {
      return row;
    }
    var values = new GenericRowData(fields.size());
    for (int i = 0; i < fields.size(); i++) {
      values.setField(i, read(row, fields.get(i)));
    }
    return new JoinedRowData(row.getRowKind(), row, values);
  }

  /**
   * A field that is not there is more likely a misspelled option than a null. But a retraction
   * needs only its key.
   */
  private static @Nullable StringData read(RowData row, Field field) {
    if (row.isNullAt(field.document())) {
      return null;
    }
    Variant value = row.getVariant(field.document());
    for (String name : field.path()) {
      value = value.isNull() ? value : value.isObject() ? value.getField(name) : null;
      if (value == null
          && (row.getRowKind() == RowKind.DELETE || row.getRowKind() == RowKind.UPDATE_BEFORE)) {
        return null;
      } else if (value == null) {
        throw new PipelineException(
            "a document has no field for the column '" + field.name() + "'.");
      }
    }
    return value.isNull() ? null : StringData.fromString(VariantJson.text(value));
  }
}
