package dev.flinkpipelines.benchmarks;

import static org.apache.flink.table.data.StringData.fromString;

import java.math.BigDecimal;
import java.time.Instant;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * The Java types in which a user may hand over the reference rows, and those of {@link Untuned}.
 */
public enum Elements {
  /** In Flink's binary form, as a shuffle or SQL delivers it. */
  ROW_DATA,
  /** As {@link GenericRowData}, as Flink's formats deliver it. */
  GENERIC_ROW_DATA,
  ROW,
  RECORD,
  POJO,
  QUOTE,
  SHIPMENT;

  /** A reference row as a record. */
  public record Event(
      long event_id,
      Instant ts,
      long user_id,
      String session,
      String type,
      String country,
      String url,
      @Nullable String referrer,
      int quantity,
      double score,
      @DataTypeHint("DECIMAL(12, 2)") BigDecimal amount,
      boolean is_new) {}

  /** A reference row as a POJO. */
  public static final class EventBean {
    public long event_id;
    public @Nullable Instant ts;
    public long user_id;
    public @Nullable String session;
    public @Nullable String type;
    public @Nullable String country;
    public @Nullable String url;
    public @Nullable String referrer;
    public int quantity;
    public double score;

    @DataTypeHint("DECIMAL(12, 2)")
    public @Nullable BigDecimal amount;

    public boolean is_new;
  }

  TypeInformation<?> type(RowType columns) {
    return switch (this) {
      case ROW_DATA, GENERIC_ROW_DATA -> InternalTypeInfo.of(columns);
      case ROW ->
          Types.ROW_NAMED(
              columns.getFieldNames().toArray(String[]::new),
              Types.LONG,
              Types.INSTANT,
              Types.LONG,
              Types.STRING,
              Types.STRING,
              Types.STRING,
              Types.STRING,
              Types.STRING,
              Types.INT,
              Types.DOUBLE,
              Types.BIG_DEC,
              Types.BOOLEAN);
      case RECORD -> TypeInformation.of(Event.class);
      case POJO -> TypeInformation.of(EventBean.class);
      case QUOTE -> TypeInformation.of(Untuned.Quote.class);
      case SHIPMENT -> TypeInformation.of(Untuned.Shipment.class);
    };
  }

  /** Makes an element that shares nothing with another, as a deserializer would. */
  Object convert(RowData row) {
    return switch (this) {
      case ROW_DATA -> row;
      case QUOTE -> Untuned.Quote.of(row.getLong(0));
      case SHIPMENT -> Untuned.Shipment.of(row.getLong(0));
      case GENERIC_ROW_DATA -> generic(row);
      case ROW, RECORD, POJO -> external(row);
    };
  }

  private static RowData generic(RowData row) {
    return GenericRowData.of(
        row.getLong(0),
        row.getTimestamp(1, 6),
        row.getLong(2),
        row.getString(3),
        row.getString(4),
        row.getString(5),
        row.getString(6),
        row.isNullAt(7) ? null : row.getString(7),
        row.getInt(8),
        row.getDouble(9),
        row.getDecimal(10, 12, 2),
        row.getBoolean(11));
  }

  private Object external(RowData row) {
    var event =
        new Event(
            row.getLong(0),
            row.getTimestamp(1, 6).toInstant(),
            row.getLong(2),
            row.getString(3).toString(),
            row.getString(4).toString(),
            row.getString(5).toString(),
            row.getString(6).toString(),
            row.isNullAt(7) ? null : row.getString(7).toString(),
            row.getInt(8),
            row.getDouble(9),
            row.getDecimal(10, 12, 2).toBigDecimal(),
            row.getBoolean(11));
    return switch (this) {
      case ROW ->
          Row.of(
              event.event_id,
              event.ts,
              event.user_id,
              event.session,
              event.type,
              event.country,
              event.url,
              event.referrer,
              event.quantity,
              event.score,
              event.amount,
              event.is_new);
      case POJO -> bean(event);
      default -> event;
    };
  }

  /**
   * Returns the mapper that a user would write by hand for a sink that takes only {@link RowData}.
   */
  MapFunction<Object, RowData> byHand() {
    return switch (this) {
      case ROW_DATA, GENERIC_ROW_DATA -> row -> (RowData) row;
      case QUOTE -> quote -> ((Untuned.Quote) quote).toRow();
      case SHIPMENT -> shipment -> ((Untuned.Shipment) shipment).toRow();
      case RECORD ->
          element -> {
            var e = (Event) element;
            return GenericRowData.of(
                e.event_id,
                TimestampData.fromInstant(e.ts),
                e.user_id,
                fromString(e.session),
                fromString(e.type),
                fromString(e.country),
                fromString(e.url),
                fromString(e.referrer),
                e.quantity,
                e.score,
                DecimalData.fromBigDecimal(e.amount, 12, 2),
                e.is_new);
          };
      case POJO ->
          element -> {
            var e = (EventBean) element;
            return GenericRowData.of(
                e.event_id,
                TimestampData.fromInstant(e.ts),
                e.user_id,
                fromString(e.session),
                fromString(e.type),
                fromString(e.country),
                fromString(e.url),
                fromString(e.referrer),
                e.quantity,
                e.score,
                DecimalData.fromBigDecimal(e.amount, 12, 2),
                e.is_new);
          };
      case ROW ->
          element -> {
            var row = (Row) element;
            return GenericRowData.of(
                row.getField(0),
                TimestampData.fromInstant(row.getFieldAs(1)),
                row.getField(2),
                fromString(row.getFieldAs(3)),
                fromString(row.getFieldAs(4)),
                fromString(row.getFieldAs(5)),
                fromString(row.getFieldAs(6)),
                fromString(row.getFieldAs(7)),
                row.getField(8),
                row.getField(9),
                DecimalData.fromBigDecimal(row.getFieldAs(10), 38, 18),
                row.getField(11));
          };
    };
  }

  /** Returns the first column of an element of any of the types. */
  static long id(Object element) {
    if (element instanceof Event event) {
      return event.event_id;
    } else if (element instanceof RowData row) {
      return row.getLong(0);
    }
    return switch (element) {
      case Row row -> row.<Long>getFieldAs(0);
      case Untuned.Quote quote -> quote.id();
      case Untuned.Shipment shipment -> shipment.id();
      default -> ((EventBean) element).event_id;
    };
  }

  private static EventBean bean(Event event) {
    var bean = new EventBean();
    bean.event_id = event.event_id;
    bean.ts = event.ts;
    bean.user_id = event.user_id;
    bean.session = event.session;
    bean.type = event.type;
    bean.country = event.country;
    bean.url = event.url;
    bean.referrer = event.referrer;
    bean.quantity = event.quantity;
    bean.score = event.score;
    bean.amount = event.amount;
    bean.is_new = event.is_new;
    return bean;
  }
}
