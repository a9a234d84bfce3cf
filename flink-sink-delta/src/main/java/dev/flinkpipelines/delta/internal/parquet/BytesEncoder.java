package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.row.ByteSink;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Encodes strings, binaries and long decimals. It reads values a word at a time, which {@link
 * ByteSink} allows by keeping spare bytes after its content.
 */
final class BytesEncoder extends ChunkEncoder {
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long SPREAD = 0x9E3779B97F4A7C15L;

  /** The bytes of length before each value. */
  private final int prefix;

  /** Decimals are signed, so their first bit sorts the other way. */
  private final long signFlip;

  /** Open addressing, at most a quarter full. A slot holds an id plus one. */
  private int[] slots = new int[64];

  /** Each entry's first and last word, side by side. Up to two words, they are the whole value. */
  private long[] edges = new long[2 * 16];

  /** Entry {@code id} lies between {@code ends[id]} and {@code ends[id + 1]} in the dictionary. */
  private int[] ends = new int[17];

  BytesEncoder(ColumnDescriptor column) {
    super(column, true);
    boolean fixed = type.getPrimitiveTypeName() == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
    prefix = fixed ? 0 : Integer.BYTES;
    signFlip = fixed ? 0 : Long.MIN_VALUE;
  }

  @Override
  void lookUp(ColumnBuffer values, int[] ids) {
    byte[] bytes = values.bytes.array();
    int from = 0;
    for (int i = 0; i < values.present; i++) {
      int to = (int) values.numbers[i];
      ids[i] = idOf(bytes, from, to);
      from = to;
    }
  }

  /** Values of mixed lengths defeat branch prediction, so short ones take no branch on length. */
  private int idOf(byte[] bytes, int from, int to) {
    long mask = -1L >>> (Math.max(0, Long.BYTES - (to - from)) * Byte.SIZE);
    long first = word(bytes, from) & mask;
    long last = word(bytes, Math.max(from, to - Long.BYTES)) & mask;
    int slot = slotOf(first, last, bytes, from, to);
    for (int id; (id = slots[slot] - 1) >= 0; slot = (slot + 1) & (slots.length - 1)) {
      // The first word holds the length, so equal edges mean equal lengths.
      if (edges[2 * id] == first
          && edges[2 * id + 1] == last
          && middlesMatch(ends[id], bytes, from, to)) {
        return id;
      }
    }
    dictionary.write(bytes, from, to - from);
    return add(first, last, slot);
  }

  private int slotOf(long first, long last, byte[] bytes, int from, int to) {
    long hash = first;
    for (int next = from + Long.BYTES; next < to - Long.BYTES; next += Long.BYTES) {
      hash = Long.rotateLeft(hash * SPREAD, 29) ^ word(bytes, next);
    }
    hash = (Long.rotateLeft(hash * SPREAD, 29) ^ last) * SPREAD;
    return (int)
        (((hash ^ (hash >>> 32)) * SPREAD) >>> Long.numberOfLeadingZeros(slots.length - 1));
  }

  private boolean middlesMatch(int entry, byte[] bytes, int from, int to) {
    byte[] known = dictionary.array();
    long difference = 0;
    for (int next = Long.BYTES; next < to - from - Long.BYTES; next += Long.BYTES) {
      difference |= word(known, entry + next) ^ word(bytes, from + next);
    }
    return difference == 0;
  }

  private static long word(byte[] bytes, int offset) {
    return (long) WORD.get(bytes, offset);
  }

  private int add(long first, long last, int slot) {
    int id = entries++;
    edges[2 * id] = first;
    edges[2 * id + 1] = last;
    ends[entries] = dictionary.size();
    slots[slot] = entries;
    if (2 * entries == edges.length) {
      edges = Arrays.copyOf(edges, edges.length * 2);
      ends = Arrays.copyOf(ends, entries * 2 + 1);
      slots = new int[slots.length * 2];
      for (int known = 0; known < entries; known++) {
        int free =
            slotOf(
                edges[2 * known],
                edges[2 * known + 1],
                dictionary.array(),
                ends[known],
                ends[known + 1]);
        while (slots[free] != 0) {
          free = (free + 1) & (slots.length - 1);
        }
        slots[free] = known + 1;
      }
    }
    return id;
  }

  @Override
  void dropLookup() {
    slots = new int[0];
    edges = new long[0];
    ends = new int[0];
  }

  @Override
  long lookupMemory() {
    return (long) Integer.BYTES * (slots.length + ends.length) + (long) Long.BYTES * edges.length;
  }

  @Override
  long plainSize(ColumnBuffer values) {
    return values.bytes.size();
  }

  @Override
  BytesInput plainPage(ByteSink page, ColumnBuffer values) {
    return BytesInput.concat(
        BytesInput.from(page.array(), 0, page.size()),
        BytesInput.from(values.bytes.array(), 0, values.bytes.size()));
  }

  @Override
  void addBounds(ColumnBuffer values, int @Nullable [] ids, Statistics<?> statistics) {
    if (ids == null) {
      var bounds = new Bounds(values.bytes.array());
      for (int i = 0; i < values.present; i++) {
        bounds.add((i == 0 ? 0 : (int) values.numbers[i - 1]) + prefix, (int) values.numbers[i]);
      }
      bounds.addTo(statistics);
      return;
    }
    boolean[] used = new boolean[entries];
    for (int i = 0; i < values.present; i++) {
      used[ids[i]] = true;
    }
    var bounds = new Bounds(dictionary.array());
    for (int id = 0; id < entries; id++) {
      if (used[id]) {
        bounds.add(ends[id] + prefix, ends[id + 1]);
      }
    }
    bounds.addTo(statistics);
  }

  /** Tracks the least and greatest of some ranges. Most comparisons need only the first word. */
  private final class Bounds {
    private final byte[] bytes;
    private long minHead = Long.MAX_VALUE;
    private long maxHead = Long.MIN_VALUE;
    private int minFrom = -1;
    private int minTo;
    private int maxFrom = -1;
    private int maxTo;

    Bounds(byte[] bytes) {
      this.bytes = bytes;
    }

    void add(int from, int to) {
      long word = Long.reverseBytes(word(bytes, from));
      long head =
          (to - from >= Long.BYTES ? word : word & ~(-1L >>> ((to - from) * Byte.SIZE))) ^ signFlip;
      if (head < minHead
          || (head == minHead
              && (minFrom < 0
                  || Arrays.compareUnsigned(bytes, from, to, bytes, minFrom, minTo) < 0))) {
        minHead = head;
        minFrom = from;
        minTo = to;
      }
      if (head > maxHead
          || (head == maxHead
              && (maxFrom < 0
                  || Arrays.compareUnsigned(bytes, from, to, bytes, maxFrom, maxTo) > 0))) {
        maxHead = head;
        maxFrom = from;
        maxTo = to;
      }
    }

    void addTo(Statistics<?> statistics) {
      statistics.updateStats(Binary.fromReusedByteArray(bytes, minFrom, minTo - minFrom));
      statistics.updateStats(Binary.fromReusedByteArray(bytes, maxFrom, maxTo - maxFrom));
    }
  }
}
