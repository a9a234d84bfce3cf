package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.HeapRows;
import dev.flinkpipelines.internal.flink.Strings;
import java.util.Optional;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** Hands the values of one column to a sink, whether they are Java's own or lie in Flink's rows. */
public final class ValueAccessor {
  private final LogicalType type;
  private final String path;
  private final Kind kind;
  private final int precision;
  private final int scale;

  /** How many bits of its word in a binary row a number fills, or else 0. */
  private final int wordBits;

  private enum Kind {
    BOOLEAN,
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    TEXT,
    BINARY,
    DATE,
    DECIMAL,
    WALL_CLOCK,
    INSTANT,
    VARIANT,
    ARRAY,
    MAP,
    STRUCT,
    NULL
  }

  /**
   * Prepares to read.
   *
   * @param path the column's name in errors
   */
  public ValueAccessor(LogicalType type, String path) {
    this.type = type;
    this.path = path;
    this.kind = kindOf(type);
    this.precision =
        type.isAnyOf(LogicalTypeFamily.TIMESTAMP) || kind == Kind.DECIMAL
            ? LogicalTypeChecks.getPrecision(type)
            : 0;
    this.scale = type instanceof DecimalType decimal ? decimal.getScale() : 0;
    this.wordBits =
        switch (kind) {
          case BOOLEAN, BYTE -> Byte.SIZE;
          case SHORT -> Short.SIZE;
          case INT, DATE, FLOAT -> Integer.SIZE;
          case LONG, DOUBLE -> Long.SIZE;
          default -> 0;
        };
  }

  private static Kind kindOf(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> Kind.BOOLEAN;
      case TINYINT -> Kind.BYTE;
      case SMALLINT -> Kind.SHORT;
      case INTEGER -> Kind.INT;
      case BIGINT -> Kind.LONG;
      case FLOAT -> Kind.FLOAT;
      case DOUBLE -> Kind.DOUBLE;
      case VARCHAR -> Kind.TEXT;
      case VARBINARY -> Kind.BINARY;
      case DATE -> Kind.DATE;
      case DECIMAL -> Kind.DECIMAL;
      case TIMESTAMP_WITHOUT_TIME_ZONE -> Kind.WALL_CLOCK;
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> Kind.INSTANT;
      case VARIANT -> Kind.VARIANT;
      case ARRAY -> Kind.ARRAY;
      case MAP -> Kind.MAP;
      case ROW -> Kind.STRUCT;
      case NULL -> Kind.NULL;
      default -> throw new IllegalArgumentException("Not a column type: " + type);
    };
  }

  public LogicalType type() {
    return type;
  }

  String path() {
    return path;
  }

  /**
   * Hands over a Java value.
   *
   * @throws PipelineException if it does not fit the column
   */
  public void copy(@Nullable Object value, ValueSink sink) {
    if (value == null) {
      sink.putNull();
    } else if (value instanceof String text && kind == Kind.TEXT) {
      sink.putText(text);
    } else {
      convert(value, sink);
    }
  }

  /** Hands over a field of one of Flink's rows. */
  public void copy(RowData row, int position, ValueSink sink) {
    if (row.isNullAt(position)) {
      sink.putNull();
      return;
    }
    switch (kind) {
      case BOOLEAN -> sink.putBits(row.getBoolean(position) ? 1 : 0);
      case BYTE -> sink.putBits(row.getByte(position));
      case SHORT -> sink.putBits(row.getShort(position));
      case INT, DATE -> sink.putBits(row.getInt(position));
      case LONG -> sink.putBits(row.getLong(position));
      case FLOAT -> sink.putBits(Float.floatToRawIntBits(row.getFloat(position)));
      case DOUBLE -> sink.putBits(Double.doubleToRawLongBits(row.getDouble(position)));
      case TEXT -> Strings.copy(row.getString(position), sink);
      case BINARY -> putWhole(row.getBinary(position), sink);
      case DECIMAL -> sink.putObject(row.getDecimal(position, precision, scale));
      case WALL_CLOCK, INSTANT -> sink.putObject(row.getTimestamp(position, precision));
      case VARIANT -> sink.putObject(row.getVariant(position));
      case ARRAY -> sink.putObject(row.getArray(position));
      case MAP -> sink.putObject(row.getMap(position));
      case STRUCT -> sink.putObject(row.getRow(position, ((RowType) type).getFieldCount()));
      case NULL -> sink.putNull();
    }
  }

  /** Does the same for a field that {@link HeapRows} has found, unless it is of a rarer type. */
  boolean tryCopy(byte[] array, int start, int wordOffset, ValueSink sink) {
    long word = HeapRows.word(array, start, wordOffset);
    if (kind == Kind.TEXT || kind == Kind.BINARY) {
      sink.putBytes(
          array, start + HeapRows.stringOffset(word, wordOffset), HeapRows.stringLength(word));
    } else if (wordBits > 0) {
      sink.putBits((word << (Long.SIZE - wordBits)) >> (Long.SIZE - wordBits));
    } else {
      return false;
    }
    return true;
  }

  private void convert(Object value, ValueSink sink) {
    if (value instanceof Optional<?> optional) {
      copy(optional.orElse(null), sink);
      return;
    }
    switch (kind) {
      case BOOLEAN -> sink.putBits(expect(Boolean.class, value) ? 1 : 0);
      case BYTE -> sink.putBits(expect(Byte.class, value));
      case SHORT -> sink.putBits(expect(Short.class, value));
      case INT -> sink.putBits(expect(Integer.class, value));
      case LONG -> sink.putBits(expect(Long.class, value));
      case FLOAT -> sink.putBits(Float.floatToRawIntBits(expect(Float.class, value)));
      case DOUBLE -> sink.putBits(Double.doubleToRawLongBits(expect(Double.class, value)));
      case TEXT -> putText(value, sink);
      case BINARY -> putWhole(expect(byte[].class, value), sink);
      case DATE -> sink.putBits(Converters.date(value, type, path));
      case DECIMAL -> sink.putObject(Converters.decimal(value, (DecimalType) type, path));
      case WALL_CLOCK -> sink.putObject(Converters.wallClock(value, type, path));
      case INSTANT -> sink.putObject(Converters.instant(value, type, path));
      case VARIANT -> sink.putObject(Documents.toVariant(value, path));
      case ARRAY, MAP, STRUCT -> sink.putObject(value);
      case NULL -> sink.putNull();
    }
  }

  private static void putText(Object value, ValueSink sink) {
    if (value instanceof byte[] utf8) {
      putWhole(utf8, sink);
    } else {
      sink.putText(value instanceof Enum<?> constant ? constant.name() : value.toString());
    }
  }

  private static void putWhole(byte[] bytes, ValueSink sink) {
    sink.putBytes(bytes, 0, bytes.length);
  }

  private <V> V expect(Class<V> expected, Object value) {
    if (value.getClass() != expected) {
      throw mismatch(value);
    }
    return expected.cast(value);
  }

  PipelineException mismatch(Object value) {
    return Converters.mismatch(value, type, path);
  }
}
