package dev.flinkpipelines.delta;

import dev.flinkpipelines.delta.rewrite.Keys;
import dev.flinkpipelines.failure.PipelineException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** Reads a row's key, followed by its sequence value if the sink has one. Neither may be null. */
final class KeyReader {
  private final List<String> names;
  private final List<RowData.FieldGetter> getters;
  private final Keys keys;

  KeyReader(Keys keys, RowType columns) {
    this.keys = keys;
    this.names =
        Stream.concat(keys.columns().stream(), Stream.ofNullable(keys.sequenceBy())).toList();
    this.getters =
        names.stream()
            .map(columns::getFieldIndex)
            .map(position -> RowData.createFieldGetter(columns.getTypeAt(position), position))
            .toList();
  }

  GenericRowData read(RowData row) {
    if (keys.sequenceBy() != null && row.getRowKind() == RowKind.DELETE) {
      throw new PipelineException(
          "a delete cannot be applied with the option 'sequenceBy', since a late row would bring"
              + " its key back. Mark deleted rows with a column instead.");
    }
    var values = new GenericRowData(names.size());
    for (int i = 0; i < names.size(); i++) {
      Object value = getters.get(i).getFieldOrNull(row);
      if (value == null) {
        throw new PipelineException(
            "column '" + names.get(i) + "' is null in a row, but the upsert needs it.");
      }
      values.setField(
          i, value instanceof StringData text ? StringData.fromString(text.toString()) : value);
    }
    return values;
  }
}
