package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.internal.flink.Strings;

/**
 * Takes the values of one column from a {@link ValueAccessor}. It was made for that column's type,
 * and so overrides only the methods by which that type arrives.
 */
public abstract class ValueSink implements Strings.Target {
  public abstract void putNull();

  /** Takes an integer, a date's days, a boolean as 0 or 1, or the bits of a FLOAT or DOUBLE. */
  public void putBits(long bits) {
    throw new UnsupportedOperationException();
  }

  /** Takes text that is not encoded yet. */
  @Override
  public void putText(String text) {
    throw new UnsupportedOperationException();
  }

  /** Takes UTF-8 or binary. The array may change once the row has been handed over. */
  @Override
  public void putBytes(byte[] bytes, int from, int count) {
    throw new UnsupportedOperationException();
  }

  /**
   * Takes a decimal, timestamp or variant in Flink's internal form, or else a struct, array or map
   * in whatever form it has. A {@link RowAccessor} or {@link Elements} reads those.
   */
  public void putObject(Object value) {
    throw new UnsupportedOperationException();
  }
}
