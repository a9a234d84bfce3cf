package dev.flinkpipelines.internal.cdc;

import java.util.Objects;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** What both SCD types do with rows. None is changed in place. */
final class Rows {
  private Rows() {}

  /** Returns a row whose nulls, in nested rows too, have the values of an older one. */
  static Row filled(Row newer, Row older) {
    var row = new Row(newer.getArity());
    for (int i = 0; i < row.getArity(); i++) {
      Object value = newer.getField(i);
      row.setField(
          i,
          value instanceof Row struct && older.getField(i) instanceof Row old
              ? filled(struct, old)
              : value == null ? older.getField(i) : value);
    }
    return row;
  }

  static Row with(Row row, int position, @Nullable Object value) {
    Row copy = Row.copy(row);
    copy.setField(position, value);
    return copy;
  }

  /** Sends what turns one row of the target into another. Null stands for none. */
  static void sendChange(@Nullable Row before, @Nullable Row after, Collector<Row> out) {
    if (!Objects.equals(before, after)) {
      if (before != null) {
        send(after == null ? RowKind.DELETE : RowKind.UPDATE_BEFORE, before, out);
      }
      if (after != null) {
        send(before == null ? RowKind.INSERT : RowKind.UPDATE_AFTER, after, out);
      }
    }
  }

  static void send(RowKind kind, Row row, Collector<Row> out) {
    Row change = Row.copy(row);
    change.setKind(kind);
    out.collect(change);
  }
}
