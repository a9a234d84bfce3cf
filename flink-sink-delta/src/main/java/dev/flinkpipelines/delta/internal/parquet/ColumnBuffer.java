package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.row.ByteSink;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * One page's worth of one leaf column. Arrays start small, grow, and are reused. The usual entry, a
 * value that begins its row, has levels of zero and so writes none.
 */
final class ColumnBuffer {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final int INITIAL = 8;

  private final RowBatch batch;
  private int announcedBytes = 64;

  /** How far each entry's definition level lies below the column's highest. */
  final Levels shortfalls = new Levels();

  final Levels repetitions = new Levels();

  /** Each present value's bits or, for byte strings, its end in {@link #bytes}. */
  long[] numbers = new long[INITIAL];

  int present;
  int nulls;

  /** Byte strings as Parquet's plain encoding lays them out. */
  final ByteSink bytes = new ByteSink();

  /** A level for each entry. It is zero unless it was set. */
  final class Levels {
    private byte[] levels = new byte[0];
    private int end;

    private void set(int index, int level) {
      if (index >= levels.length) {
        levels = Arrays.copyOf(levels, Math.max(INITIAL, 2 * index));
        batch.grew();
      }
      levels[index] = (byte) level;
      end = index + 1;
    }

    boolean areZero() {
      return end == 0;
    }

    /** Fills in each level's distance from a base. */
    void copyTo(int[] target, int base) {
      for (int i = 0; i < end; i++) {
        target[i] = Math.abs(base - (levels[i] & 0xFF));
      }
      Arrays.fill(target, end, size(), base);
    }

    private void clear() {
      Arrays.fill(levels, 0, end, (byte) 0);
      end = 0;
    }
  }

  ColumnBuffer(RowBatch batch) {
    this.batch = batch;
  }

  /** Returns the number of entries, null or not. */
  int size() {
    return present + nulls;
  }

  /** Sets the repetition level of the entry that is added next. */
  void repeat(int repetition) {
    repetitions.set(size(), repetition);
  }

  void addNull(int shortfall) {
    shortfalls.set(size(), shortfall);
    nulls++;
  }

  void addNumber(long bits) {
    int index = present;
    if (index >= numbers.length) {
      numbers = Arrays.copyOf(numbers, 2 * index);
      batch.grew();
    }
    numbers[index] = bits;
    present = index + 1;
  }

  void addText(String text) {
    int prefix = bytes.reserve(Integer.BYTES);
    bytes.write(text);
    INT.set(bytes.array(), prefix, bytes.size() - prefix - Integer.BYTES);
    endBytes();
  }

  void addBinary(byte[] source, int from, int count) {
    int prefix = bytes.reserve(Integer.BYTES + count);
    INT.set(bytes.array(), prefix, count);
    System.arraycopy(source, from, bytes.array(), prefix + Integer.BYTES, count);
    endBytes();
  }

  /** Adds a big-endian two's complement number, sign-extended to a fixed width. */
  void addFixed(byte[] number, int width) {
    int padding = bytes.reserve(width - number.length);
    Arrays.fill(bytes.array(), padding, bytes.size(), (byte) (number[0] >> 7));
    bytes.write(number);
    endBytes();
  }

  private void endBytes() {
    int end = bytes.size();
    addNumber(end);
    if (end > announcedBytes) {
      announcedBytes = (int) Math.min(Integer.MAX_VALUE, end + end / 4L);
      batch.grew();
    }
  }

  long contentBytes() {
    return (long) Long.BYTES * present + nulls + bytes.size();
  }

  long memory() {
    return 250L
        + shortfalls.levels.length
        + repetitions.levels.length
        + (long) Long.BYTES * numbers.length
        + bytes.array().length;
  }

  void clear() {
    shortfalls.clear();
    repetitions.clear();
    present = 0;
    nulls = 0;
    bytes.clear();
  }
}
