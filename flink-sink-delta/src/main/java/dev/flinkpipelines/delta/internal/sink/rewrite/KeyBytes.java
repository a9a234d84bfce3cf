package dev.flinkpipelines.delta.internal.sink.rewrite;

import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A key as {@link OrderedBytes}. Two are equal only if all their bytes are. */
@SuppressWarnings("ArrayRecordComponent")
record KeyBytes(byte[] bytes, int hash) implements Comparable<KeyBytes> {
  KeyBytes(byte[] bytes) {
    this(bytes, hash(bytes, bytes.length));
  }

  static int hash(byte[] bytes, int length) {
    var checksum = new CRC32C();
    checksum.update(bytes, 0, length);
    // A checksum is linear, so the keys of a sequence would crowd into few of its top bits' values.
    return (int) ((checksum.getValue() * 0x9E3779B97F4A7C15L) >>> Integer.SIZE);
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
