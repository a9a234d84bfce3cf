package dev.flinkpipelines.delta.parquet;

import dev.flinkpipelines.row.ByteSink;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.flink.table.data.RowData;

/** One page's worth of one leaf column. Arrays start small, grow, and are reused. */
final class ColumnBuffer {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final int INITIAL = 8;

  private final RowBatch batch;
  private int announcedBytes = 64;

  byte[] definitions = new byte[INITIAL];
  byte[] repetitions = new byte[INITIAL];

  /** The number of entries, null or not. */
  int size;

  /** Each present value's bits or, for byte strings, its end in {@link #bytes}. */
  long[] numbers = new long[INITIAL];

  int present;

  /** Byte strings as Parquet's plain encoding lays them out. */
  final ByteSink bytes = new ByteSink();

  ColumnBuffer(RowBatch batch) {
    this.batch = batch;
  }

  void addLevels(int definition, int repetition) {
    int index = size;
    if (index == definitions.length) {
      grow();
    }
    definitions[index] = (byte) definition;
    if (repetition != 0) {
      repetitions[index] = (byte) repetition;
    }
    size = index + 1;
  }

  private void grow() {
    int capacity = definitions.length * 2;
    definitions = Arrays.copyOf(definitions, capacity);
    repetitions = Arrays.copyOf(repetitions, capacity);
    numbers = Arrays.copyOf(numbers, capacity);
    batch.grew();
  }

  /** Adds the value of the entry whose levels were just added. */
  void addNumber(long bits) {
    numbers[present++] = bits;
  }

  void addString(RowData row, int position) {
    int prefix = bytes.reserve(Integer.BYTES);
    bytes.writeString(row, position);
    endVariable(prefix);
  }

  void addBinary(byte[] value) {
    int prefix = bytes.reserve(Integer.BYTES);
    bytes.write(value);
    endVariable(prefix);
  }

  /** Adds a big-endian two's complement number, sign-extended to a fixed width. */
  void addFixed(byte[] number, int width) {
    int padding = bytes.reserve(width - number.length);
    Arrays.fill(bytes.array(), padding, bytes.size(), (byte) (number[0] >> 7));
    bytes.write(number);
    endBytes();
  }

  private void endVariable(int prefix) {
    INT.set(bytes.array(), prefix, bytes.size() - prefix - Integer.BYTES);
    endBytes();
  }

  private void endBytes() {
    int end = bytes.size();
    numbers[present++] = end;
    if (end > announcedBytes) {
      announcedBytes = (int) Math.min(Integer.MAX_VALUE, end + end / 4L);
      batch.grew();
    }
  }

  long contentBytes() {
    return (long) Long.BYTES * size + bytes.size();
  }

  long memory() {
    return 200 + (2L + Long.BYTES) * definitions.length + bytes.array().length;
  }

  void clear() {
    Arrays.fill(repetitions, 0, size, (byte) 0);
    size = 0;
    present = 0;
    bytes.clear();
  }
}
