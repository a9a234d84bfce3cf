package dev.flinkpipelines.delta.internal.sink.rewrite;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A key as {@link OrderedBytes}. Two are equal only if all their bytes are. */
@SuppressWarnings("ArrayRecordComponent")
record KeyBytes(byte[] bytes, int hash) implements Comparable<KeyBytes> {
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  KeyBytes(byte[] bytes) {
    this(bytes, hash(bytes, bytes.length));
  }

  static int hash(byte[] bytes, int length) {
    long hash = length;
    int end = length;
    for (; end >= Long.BYTES; end -= Long.BYTES) {
      hash = mix(hash ^ (long) LONGS.get(bytes, end - Long.BYTES));
    }
    for (; end > 0; end--) {
      hash = Long.rotateLeft(hash, Byte.SIZE) ^ bytes[end - 1];
    }
    return (int) mix(hash);
  }

  private static long mix(long bits) {
    return Math.unsignedMultiplyHigh(bits, GOLDEN_RATIO) ^ (bits * GOLDEN_RATIO);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof KeyBytes key && Arrays.equals(bytes, key.bytes);
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public int compareTo(KeyBytes other) {
    return Arrays.compareUnsigned(bytes, other.bytes);
  }
}
