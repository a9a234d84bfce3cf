package dev.flinkpipelines.runtime;

import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.jspecify.annotations.Nullable;

/** Tells an operator when a complete checkpoint holds all of an input that ended by itself. */
public final class EndOfInput {
  private boolean hasEnded;

  /** A stop with --drain ends the input too, but the sources have not run dry. */
  private boolean isStopping;

  private @Nullable Long finalCheckpoint;
  private long stop = -1;
  private boolean wasReported;

  public void inputEnded() {
    hasEnded = true;
  }

  public void snapshot(long checkpoint, CheckpointOptions options) {
    if (Lifecycle.isStop(options)) {
      isStopping = true;
      stop = checkpoint;
    }
    if (hasEnded && finalCheckpoint == null) {
      finalCheckpoint = checkpoint;
    }
  }

  /** Returns whether a complete checkpoint is the savepoint of a stop. */
  public boolean isStoppedBy(long completed) {
    return completed == stop;
  }

  /** Returns true once, for the first such checkpoint. */
  public boolean isReachedBy(long completed) {
    boolean isReached =
        finalCheckpoint != null && completed >= finalCheckpoint && !isStopping && !wasReported;
    wasReported |= isReached;
    return isReached;
  }
}
