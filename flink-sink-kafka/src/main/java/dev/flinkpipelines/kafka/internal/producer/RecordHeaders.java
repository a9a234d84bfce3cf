package dev.flinkpipelines.kafka.internal.producer;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.ElementRow;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Makes a record's headers from columns. One thread uses it. */
final class RecordHeaders {
  private final List<Column> columns = new ArrayList<>();

  @SuppressWarnings("ArrayRecordComponent")
  private record RowHeader(String key, byte @Nullable [] value) implements Header {}

  private interface Column {
    void addTo(List<Header> headers, RowData row) throws IOException;
  }

  RecordHeaders(RowType type, List<Integer> positions) throws IOException {
    for (int position : positions) {
      Column present =
          column(type.getFieldNames().get(position), type.getTypeAt(position), position);
      columns.add((headers, row) -> {
        if (!row.isNullAt(position)) {
          present.addTo(headers, row);
        }
      });
    }
  }

  static boolean fits(LogicalType type) {
    return type instanceof MapType map
        ? map.getKeyType().is(LogicalTypeRoot.VARCHAR) && map.getValueType().getChildren().isEmpty()
        : type.getChildren().isEmpty() || isList(type);
  }

  /** Returns whether a type is Spark's for headers. */
  static boolean isList(LogicalType type) {
    return type instanceof ArrayType array
        && array.getElementType() instanceof RowType pair
        && pair.getFieldCount() == 2
        && RecordColumns.find(pair, "key") != RecordColumns.ABSENT
        && RecordColumns.find(pair, "value") != RecordColumns.ABSENT
        && pair.getTypeAt(RecordColumns.find(pair, "key")).is(LogicalTypeRoot.VARCHAR)
        && pair.getTypeAt(RecordColumns.find(pair, "value"))
            .isAnyOf(LogicalTypeRoot.VARCHAR, LogicalTypeRoot.VARBINARY);
  }

  @Nullable List<Header> of(RowData row) throws IOException {
    if (columns.isEmpty()) {
      return null;
    }
    List<Header> headers = new ArrayList<>();
    for (Column column : columns) {
      column.addTo(headers, row);
    }
    return headers;
  }

  private static Column column(String name, LogicalType type, int position) throws IOException {
    if (type instanceof MapType map) {
      ColumnBytes value = ColumnBytes.of(map.getValueType());
      return (headers, row) -> {
        MapData entries = row.getMap(position);
        ElementRow keys = new ElementRow().of(entries.keyArray());
        ElementRow values = new ElementRow().of(entries.valueArray());
        for (int i = 0; i < entries.size(); i++) {
          headers.add(new RowHeader(key(keys, i, name), value.read(values, i)));
        }
      };
    } else if (type instanceof ArrayType array && array.getElementType() instanceof RowType pair) {
      int key = RecordColumns.find(pair, "key");
      ColumnBytes value = ColumnBytes.of(pair.getTypeAt(1 - key));
      return (headers, row) -> {
        ArrayData pairs = row.getArray(position);
        for (int i = 0; i < pairs.size(); i++) {
          RowData header = pairs.isNullAt(i) ? new GenericRowData(2) : pairs.getRow(i, 2);
          headers.add(new RowHeader(key(header, key, name), value.read(header, 1 - key)));
        }
      };
    }
    ColumnBytes value = ColumnBytes.of(type);
    return (headers, row) -> headers.add(new RowHeader(name, value.read(row, position)));
  }

  private static String key(RowData row, int position, String column) {
    if (row.isNullAt(position)) {
      throw new PipelineException("column '" + column + "' holds a header without a key.");
    }
    return row.getString(position).toString();
  }
}
