package dev.flinkpipelines.delta.internal.sink.rewrite;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.ObjIntConsumer;

/**
 * Some distinct keys, laid out to be sought in many hash tables. They are in the order of their
 * hashes, so that a table is read from front to back.
 */
final class Probes {
  private final KeyBytes[] keys;
  private final int[] hashes;
  private final long[] positions;
  private final KeyBytes lowest;
  private final KeyBytes highest;
  private final int sharedBytes;

  /** Takes at least one key. */
  Probes(List<KeyBytes> given) {
    lowest = Collections.min(given);
    highest = Collections.max(given);
    sharedBytes = Math.max(0, Arrays.mismatch(lowest.bytes(), highest.bytes()));
    long[] order = new long[given.size()];
    Arrays.setAll(order, i -> (long) given.get(i).hash() << Integer.SIZE | i);
    Arrays.sort(order);
    keys = new KeyBytes[order.length];
    hashes = new int[order.length];
    positions = new long[order.length];
    for (int i = 0; i < order.length; i++) {
      keys[i] = given.get((int) order[i]);
      hashes[i] = keys[i].hash();
      positions[i] = positionOf(keys[i].bytes());
    }
  }

  /** Returns eight bytes of a key within the range, which are in the keys' order but may tie. */
  private long positionOf(byte[] key) {
    long position = 0;
    for (int i = sharedBytes; i < sharedBytes + Long.BYTES; i++) {
      position = position << Byte.SIZE | (i < key.length ? Byte.toUnsignedInt(key[i]) : 0);
    }
    return position ^ Long.MIN_VALUE;
  }

  /** Gives each key between two bounds with its hash, and few others. */
  void forEachBetween(byte[] from, byte[] to, ObjIntConsumer<KeyBytes> probe) {
    if (Arrays.compareUnsigned(from, highest.bytes()) > 0
        || Arrays.compareUnsigned(to, lowest.bytes()) < 0) {
      return;
    }
    long first =
        Arrays.compareUnsigned(from, lowest.bytes()) < 0 ? Long.MIN_VALUE : positionOf(from);
    long last = Arrays.compareUnsigned(to, highest.bytes()) > 0 ? Long.MAX_VALUE : positionOf(to);
    for (int i = 0; i < keys.length; i++) {
      if (positions[i] >= first && positions[i] <= last) {
        probe.accept(keys[i], hashes[i]);
      }
    }
  }
}
