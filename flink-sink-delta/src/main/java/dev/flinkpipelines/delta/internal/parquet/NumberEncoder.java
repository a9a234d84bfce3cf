package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.row.ByteSink;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Encodes booleans, integers and floating-point numbers, all held as the bits of a long. */
final class NumberEncoder extends ChunkEncoder {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long SPREAD = 0x9E3779B97F4A7C15L;

  private final PrimitiveTypeName kind;
  private final int width;

  /** Open addressing, at most a quarter full. A slot holds an id plus one. */
  private int[] slots = new int[64];

  private long[] keys = new long[16];

  NumberEncoder(ColumnDescriptor column) {
    super(column, column.getPrimitiveType().getPrimitiveTypeName() != PrimitiveTypeName.BOOLEAN);
    kind = type.getPrimitiveTypeName();
    width =
        kind == PrimitiveTypeName.INT64 || kind == PrimitiveTypeName.DOUBLE
            ? Long.BYTES
            : Integer.BYTES;
  }

  @Override
  void lookUp(ColumnBuffer values, int[] ids) {
    long[] numbers = values.numbers;
    for (int i = 0; i < values.present; i++) {
      int slot = find(numbers[i]);
      ids[i] = slots[slot] == 0 ? add(numbers[i], slot) : slots[slot] - 1;
    }
  }

  private int find(long key) {
    int mask = slots.length - 1;
    int slot = (int) ((key * SPREAD) >>> Long.numberOfLeadingZeros(mask));
    while (slots[slot] != 0 && keys[slots[slot] - 1] != key) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private int add(long key, int slot) {
    int id = entries++;
    keys[id] = key;
    slots[slot] = entries;
    writePlain(keys, id, entries, dictionary);
    if (entries == keys.length) {
      keys = Arrays.copyOf(keys, entries * 2);
      slots = new int[slots.length * 2];
      for (int known = 0; known < entries; known++) {
        slots[find(keys[known])] = known + 1;
      }
    }
    return id;
  }

  @Override
  void dropLookup() {
    slots = new int[0];
    keys = new long[0];
  }

  @Override
  long lookupMemory() {
    return (long) Integer.BYTES * slots.length + (long) Long.BYTES * keys.length;
  }

  @Override
  long plainSize(ColumnBuffer values) {
    return (long) width * values.present;
  }

  @Override
  BytesInput plainPage(ByteSink page, ColumnBuffer values) {
    if (kind == PrimitiveTypeName.BOOLEAN) {
      for (int from = 0; from < values.present; from += Byte.SIZE) {
        long bits = 0;
        for (int i = Math.min(from + Byte.SIZE, values.present) - 1; i >= from; i--) {
          bits = bits << 1 | values.numbers[i];
        }
        page.write((int) bits);
      }
    } else {
      writePlain(values.numbers, 0, values.present, page);
    }
    return BytesInput.from(page.array(), 0, page.size());
  }

  private void writePlain(long[] numbers, int from, int to, ByteSink out) {
    int offset = out.reserve((to - from) * width);
    byte[] target = out.array();
    if (width == Long.BYTES) {
      for (int i = from; i < to; i++) {
        LONG.set(target, offset + (i - from) * Long.BYTES, numbers[i]);
      }
    } else {
      for (int i = from; i < to; i++) {
        INT.set(target, offset + (i - from) * Integer.BYTES, (int) numbers[i]);
      }
    }
  }

  @Override
  void addBounds(ColumnBuffer values, int @Nullable [] ids, Statistics<?> statistics) {
    // Flipping a negative float's other bits makes integer order the total order, which has NaNs
    // at both ends.
    long flip =
        kind == PrimitiveTypeName.DOUBLE
            ? Long.MAX_VALUE
            : kind == PrimitiveTypeName.FLOAT ? Integer.MAX_VALUE : 0;
    long min = Long.MAX_VALUE;
    long max = Long.MIN_VALUE;
    long[] numbers = values.numbers;
    for (int i = 0; i < values.present; i++) {
      long ordered = numbers[i] ^ (numbers[i] >> 63 & flip);
      min = Math.min(min, ordered);
      max = Math.max(max, ordered);
    }
    long least = min ^ (min >> 63 & flip);
    long greatest = max ^ (max >> 63 & flip);
    if (isNaN(least) || isNaN(greatest)) {
      // Parquet counts NaNs, and takes its bounds from the other values.
      Arrays.stream(numbers, 0, values.present).forEach(bits -> add(bits, statistics));
    } else {
      add(least, statistics);
      add(greatest, statistics);
    }
  }

  private boolean isNaN(long bits) {
    return switch (kind) {
      case FLOAT -> Float.isNaN(Float.intBitsToFloat((int) bits));
      case DOUBLE -> Double.isNaN(Double.longBitsToDouble(bits));
      default -> false;
    };
  }

  private void add(long bits, Statistics<?> statistics) {
    switch (kind) {
      case BOOLEAN -> statistics.updateStats(bits != 0);
      case INT32 -> statistics.updateStats((int) bits);
      case FLOAT -> statistics.updateStats(Float.intBitsToFloat((int) bits));
      case DOUBLE -> statistics.updateStats(Double.longBitsToDouble(bits));
      default -> statistics.updateStats(bits);
    }
  }
}
