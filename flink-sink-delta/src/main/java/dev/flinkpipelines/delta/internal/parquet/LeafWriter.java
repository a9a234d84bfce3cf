package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Decimals;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** Copies single values into a column buffer, without boxing. */
final class LeafWriter extends FieldWriter {
  private enum Kind {
    BOOLEAN,
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    TIMESTAMP,
    SHORT_DECIMAL,
    LONG_DECIMAL,
    STRING,
    BINARY
  }

  private final Kind kind;
  private final int precision;
  private final int scale;
  private final int width;
  private final Shape.@Nullable Cast cast;
  private final GenericRowData castValue = new GenericRowData(1);
  final ColumnBuffer column;

  LeafWriter(Shape.Field field, Shape.Leaf leaf, int parentDefined, ColumnBuffer column) {
    super(field, parentDefined);
    LogicalType type = leaf.type();
    this.kind = kind(type);
    this.precision =
        type instanceof DecimalType || kind == Kind.TIMESTAMP
            ? LogicalTypeChecks.getPrecision(type)
            : 0;
    this.scale = type instanceof DecimalType decimal ? decimal.getScale() : 0;
    this.width = kind == Kind.LONG_DECIMAL ? FileSchema.decimalBytes(precision) : 0;
    this.cast = leaf.cast();
    this.column = column;
    leaves.add(this);
  }

  private static Kind kind(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> Kind.BOOLEAN;
      case TINYINT -> Kind.BYTE;
      case SMALLINT -> Kind.SHORT;
      case INTEGER, DATE -> Kind.INT;
      case BIGINT -> Kind.LONG;
      case FLOAT -> Kind.FLOAT;
      case DOUBLE -> Kind.DOUBLE;
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE, TIMESTAMP_WITHOUT_TIME_ZONE -> Kind.TIMESTAMP;
      case DECIMAL ->
          ((DecimalType) type).getPrecision() > FileSchema.MAX_LONG_DIGITS
              ? Kind.LONG_DECIMAL
              : Kind.SHORT_DECIMAL;
      case VARCHAR -> Kind.STRING;
      case VARBINARY -> Kind.BINARY;
      default -> throw new IllegalArgumentException("Not a leaf type: " + type);
    };
  }

  /** Returns the width of the integer that both a row and the file hold, or 0 if they hold none. */
  int integerBits() {
    if (cast != null) {
      return 0;
    }
    return switch (kind) {
      case BOOLEAN, BYTE -> Byte.SIZE;
      case SHORT -> Short.SIZE;
      case INT -> Integer.SIZE;
      case LONG, SHORT_DECIMAL -> Long.SIZE;
      default -> 0;
    };
  }

  /** Returns whether both a row and the file hold the same string of bytes. */
  boolean isVerbatimString() {
    return cast == null && (kind == Kind.STRING || kind == Kind.BINARY);
  }

  @Override
  void writeNothing(int definition, int repetition) {
    column.repeat(repetition);
    column.addNull(defined - definition);
  }

  @Override
  void writePresent(RowData source, int sourcePosition, int repetition) {
    RowData row = source;
    int position = sourcePosition;
    if (cast != null) {
      castValue.setField(0, cast.read(source, sourcePosition));
      row = castValue;
      position = 0;
    }
    column.repeat(repetition);
    switch (kind) {
      case BOOLEAN -> column.addNumber(row.getBoolean(position) ? 1 : 0);
      case BYTE -> column.addNumber(row.getByte(position));
      case SHORT -> column.addNumber(row.getShort(position));
      case INT -> column.addNumber(row.getInt(position));
      case LONG -> column.addNumber(row.getLong(position));
      case FLOAT -> column.addNumber(Float.floatToRawIntBits(row.getFloat(position)));
      case DOUBLE -> column.addNumber(Double.doubleToRawLongBits(row.getDouble(position)));
      case TIMESTAMP -> column.addNumber(micros(row.getTimestamp(position, precision)));
      case SHORT_DECIMAL -> column.addNumber(decimal(row, position).toUnscaledLong());
      case LONG_DECIMAL -> column.addFixed(decimal(row, position).toUnscaledBytes(), width);
      case STRING -> column.addString(row, position);
      case BINARY -> {
        byte[] value = row.getBinary(position);
        column.addBinary(value, 0, value.length);
      }
    }
  }

  /** A generic row hands back whatever decimal was put into it, whatever the declared scale. */
  private DecimalData decimal(RowData row, int position) {
    DecimalData value = row.getDecimal(position, precision, scale);
    return value.scale() == scale && value.precision() <= precision
        ? value
        : Decimals.fit(value.toBigDecimal(), precision, scale, path);
  }

  private long micros(TimestampData time) {
    long millis = time.getMillisecond();
    if (millis >= Long.MAX_VALUE / 1000 || millis <= Long.MIN_VALUE / 1000) {
      throw new PipelineException(
          "a value of column '" + path + "' is outside the range of a timestamp.");
    }
    return millis * 1000 + time.getNanoOfMillisecond() / 1000;
  }
}
