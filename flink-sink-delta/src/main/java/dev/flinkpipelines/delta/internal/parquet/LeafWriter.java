package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Decimals;
import dev.flinkpipelines.internal.row.Timestamps;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;

/** Takes single values into a column buffer. */
final class LeafWriter extends FieldWriter {
  private final int precision;
  private final int scale;

  /** The bytes of a decimal that is too long for a number, or else 0. */
  private final int width;

  final ColumnBuffer column;

  LeafWriter(Shape.Field field, LogicalType type, int parentDefined, ColumnBuffer column) {
    super(field, parentDefined);
    this.precision = type instanceof DecimalType decimal ? decimal.getPrecision() : 0;
    this.scale = type instanceof DecimalType decimal ? decimal.getScale() : 0;
    this.width = precision > FileSchema.MAX_LONG_DIGITS ? FileSchema.decimalBytes(precision) : 0;
    this.column = column;
    leaves.add(this);
  }

  @Override
  void writeNothing(int definition) {
    column.addNull(defined - definition);
  }

  @Override
  public void putBits(long bits) {
    column.addNumber(bits);
  }

  @Override
  public void putText(String text) {
    column.addText(text);
  }

  @Override
  public void putBytes(byte[] bytes, int from, int count) {
    column.addBinary(bytes, from, count);
  }

  @Override
  public void putObject(Object value) {
    if (value instanceof TimestampData time) {
      column.addNumber(micros(time));
    } else if (width == 0) {
      column.addNumber(fitted((DecimalData) value).toUnscaledLong());
    } else {
      column.addFixed(fitted((DecimalData) value).toUnscaledBytes(), width);
    }
  }

  /** A generic row hands back whatever decimal was put into it, whatever the declared scale. */
  private DecimalData fitted(DecimalData value) {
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
    return Timestamps.micros(time);
  }
}
