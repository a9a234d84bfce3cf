package dev.flinkpipelines.internal.row;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.jspecify.annotations.Nullable;

/**
 * Writes single values as bytes that are equal, and ordered, as SQL has the values. No value's
 * bytes begin with another's, so several can follow each other. The form is part of stored state.
 */
public final class OrderedBytes {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private OrderedBytes() {}

  /** Returns the bytes of values in Flink's internal form. */
  public static byte[] of(@Nullable Object[] values) {
    var out = new ByteSink();
    for (Object value : values) {
      write(value, out);
    }
    return out.toByteArray();
  }

  /**
   * Adds a value, or a list of them. Times count in microseconds, and a column's decimals have one
   * scale.
   */
  public static void write(@Nullable Object value, ByteSink out) {
    out.write(value == null ? 0 : 1);
    switch (value) {
      case null -> {}
      case Long number -> writeLong(number.longValue(), out);
      case StringData text -> writeEscaped(text.toBytes(), out);
      case Float _, Double _ -> {
        // SQL has one zero.
        long bits = Double.doubleToLongBits(((Number) value).doubleValue() + 0.0);
        writeLong(bits ^ (bits >> 63 >>> 1), out);
      }
      case Number number -> writeLong(number.longValue(), out);
      case TimestampData time -> writeLong(Timestamps.micros(time), out);
      case DecimalData number -> {
        BigInteger digits = number.toBigDecimal().unscaledValue();
        writeLong(digits.shiftRight(Long.SIZE).longValue(), out);
        writeLong(digits.longValue() ^ Long.MIN_VALUE, out);
      }
      case Boolean flag -> out.write(flag ? 1 : 0);
      case byte[] bytes -> writeEscaped(bytes, out);
      case List<?> parts -> parts.forEach(part -> write(part, out));
      default -> throw new IllegalArgumentException("Not a single value: " + value.getClass());
    }
  }

  private static void writeLong(long number, ByteSink out) {
    int offset = out.reserve(Long.BYTES);
    LONGS.set(out.array(), offset, number ^ Long.MIN_VALUE);
  }

  /** Two zeros end the bytes, so a zero among them is followed by 255. */
  private static void writeEscaped(byte[] bytes, ByteSink out) {
    int from = 0;
    for (int i = 0; i < bytes.length; i++) {
      if (bytes[i] == 0) {
        out.write(bytes, from, i + 1 - from);
        out.write(0xFF);
        from = i + 1;
      }
    }
    out.write(bytes, from, bytes.length - from);
    out.write(0);
    out.write(0);
  }
}
