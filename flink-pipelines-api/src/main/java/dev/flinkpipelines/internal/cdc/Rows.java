package dev.flinkpipelines.internal.cdc;

import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** What both SCD types make of rows. None is changed in place. */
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
}
