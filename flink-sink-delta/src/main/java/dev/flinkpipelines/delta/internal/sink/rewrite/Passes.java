package dev.flinkpipelines.delta.internal.sink.rewrite;

import dev.flinkpipelines.delta.internal.table.log.Change;
import dev.flinkpipelines.internal.runtime.MemoryShare;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.Semaphore;
import org.apache.flink.util.function.FunctionWithException;

/**
 * Bounds the heap of all of a JVM's commits. One that has more keys than its part handles them in
 * passes, by hash.
 */
final class Passes {
  private static final int KEY_BYTES = 250;

  /** The keys that all commits may hold at once. */
  private static final int MAX_KEYS =
      Math.clamp(MemoryShare.BUDGET / KEY_BYTES, 10_000, Integer.MAX_VALUE);

  private static final Semaphore ROOM = new Semaphore(MAX_KEYS, true);
  private static final int KEYS_PER_PASS = Math.min(MAX_KEYS, 1_000_000);

  private Passes() {}

  /**
   * Waits for room for a weight of keys, and has a change planned in as many passes as that takes.
   */
  static Change plan(long weight, FunctionWithException<Long, Change, IOException> planner)
      throws IOException {
    int room = (int) Math.min(weight, KEYS_PER_PASS);
    try {
      ROOM.acquire(room);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    try {
      return planner.apply(weight / KEYS_PER_PASS + 1);
    } finally {
      ROOM.release(room);
    }
  }
}
