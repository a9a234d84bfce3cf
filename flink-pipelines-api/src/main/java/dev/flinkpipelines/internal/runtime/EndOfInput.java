package dev.flinkpipelines.internal.runtime;

import dev.flinkpipelines.internal.flink.Barrier;
import org.jspecify.annotations.Nullable;

/** Tells an operator when a complete checkpoint holds all of an input that ended by itself. */
public final class EndOfInput {
  private boolean hasEnded;

  /**
   * A stop with --drain ends the input too, but the sources have not run dry. It stays set, since
   * Flink may take one more checkpoint while the tasks finish.
   */
  private boolean isStopping;

  private @Nullable Long finalCheckpoint;
  private long stop = -1;
  private boolean wasReported;

  public void inputEnded() {
    hasEnded = true;
  }

  public void snapshot(Barrier barrier) {
    if (barrier.isStop()) {
      isStopping = true;
      stop = barrier.checkpoint();
    }
    if (hasEnded && finalCheckpoint == null) {
      finalCheckpoint = barrier.checkpoint();
    }
  }

  /** Returns whether a complete checkpoint is the savepoint of a stop. */
  public boolean isStoppedBy(long completed) {
    return completed == stop;
  }

  /** Returns true once, for the first complete checkpoint after the input has ended by itself. */
  public boolean isReachedBy(long completed) {
    boolean isReached =
        finalCheckpoint != null && completed >= finalCheckpoint && !isStopping && !wasReported;
    wasReported |= isReached;
    return isReached;
  }
}
