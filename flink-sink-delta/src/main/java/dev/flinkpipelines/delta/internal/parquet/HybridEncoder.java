package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.row.ByteSink;
import java.util.Arrays;
import org.apache.parquet.column.values.bitpacking.BytePacker;
import org.apache.parquet.column.values.bitpacking.Packer;

/** Parquet's run-length and bit-packing hybrid, for a whole array at a time. */
final class HybridEncoder {
  private static final int GROUP = 8;

  /** A shorter run saves less than the headers around it cost. */
  private static final int MIN_RUN = 16;

  private HybridEncoder() {}

  static int bitWidth(int maxValue) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(maxValue);
  }

  /** Encodes the first {@code count} values. The array must have room for 7 more. */
  static void encode(int[] values, int count, int bitWidth, ByteSink out) {
    int packedFrom = 0;
    int next = 0;
    while (next + MIN_RUN <= count) {
      int value = values[next];
      int end = next + 1;
      if (values[next + MIN_RUN - 1] == value) {
        while (end < count && values[end] == value) {
          end++;
        }
      }
      if (end - next >= MIN_RUN) {
        pack(values, packedFrom, next, bitWidth, out);
        run(value, end - next, bitWidth, out);
        packedFrom = end;
        next = end;
      } else {
        next += GROUP;
      }
    }
    Arrays.fill(values, count, count + GROUP - 1, 0);
    pack(values, packedFrom, count, bitWidth, out);
  }

  static void run(int value, int length, int bitWidth, ByteSink out) {
    varint(length << 1, out);
    for (int shift = 0; shift < bitWidth; shift += Byte.SIZE) {
      out.write(value >>> shift);
    }
  }

  @SuppressWarnings("deprecation") // The ByteBuffer variant that replaces it only unpacks.
  private static void pack(int[] values, int from, int to, int bitWidth, ByteSink out) {
    int groups = (to - from + GROUP - 1) / GROUP;
    if (groups > 0) {
      varint(groups << 1 | 1, out);
      int offset = out.reserve(groups * bitWidth);
      BytePacker packer = Packer.LITTLE_ENDIAN.newBytePacker(bitWidth);
      byte[] target = out.array();
      int group = 0;
      for (; group + 4 <= groups; group += 4) {
        packer.pack32Values(values, from + group * GROUP, target, offset + group * bitWidth);
      }
      for (; group < groups; group++) {
        packer.pack8Values(values, from + group * GROUP, target, offset + group * bitWidth);
      }
    }
  }

  private static void varint(int number, ByteSink out) {
    int rest = number;
    for (; rest >= 0x80; rest >>>= 7) {
      out.write(rest | 0x80);
    }
    out.write(rest);
  }
}
