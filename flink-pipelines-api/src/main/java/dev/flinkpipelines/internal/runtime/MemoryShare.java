package dev.flinkpipelines.internal.runtime;

import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One writer's part in the JVM's budget for buffered rows. A writer may use all that the others
 * leave, and frees its own memory when that is gone. One thread at a time uses a share.
 */
public final class MemoryShare implements AutoCloseable {
  /** What is on its way to storage comes on top, and can be as much again. */
  public static final long BUDGET = Runtime.getRuntime().maxMemory() / 6;

  private static final AtomicLong HELD = new AtomicLong();
  private static final AtomicInteger SHARES = new AtomicInteger();

  private final OptionalLong fixed;
  private long held;
  private boolean isClosed;

  /** Joins the budget. */
  public MemoryShare() {
    this(OptionalLong.empty());
  }

  /** Joins the budget, with an allowance that does not depend on the others if one is given. */
  public MemoryShare(OptionalLong fixed) {
    this.fixed = fixed;
    SHARES.incrementAndGet();
  }

  /** Reports all that the writer holds now. */
  public void hold(long bytes) {
    HELD.addAndGet(bytes - held);
    held = bytes;
  }

  /** Returns the most that it may hold. Writers that sit idle on memory cannot take all of it. */
  public long allowance() {
    return fixed.orElseGet(() -> Math.max(BUDGET - (HELD.get() - held), equalPart() / 2));
  }

  /** Returns what it would get if all needed the same, which sizes its working buffers. */
  public long equalPart() {
    return fixed.orElseGet(() -> BUDGET / Math.max(1, SHARES.get()));
  }

  @Override
  public void close() {
    if (!isClosed) {
      isClosed = true;
      hold(0);
      SHARES.decrementAndGet();
    }
  }
}
