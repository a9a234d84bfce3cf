package dev.flinkpipelines.runtime;

import java.util.concurrent.ScheduledFuture;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.util.concurrent.NeverCompleteFuture;

/** Tells an operator that its job is being stopped with a savepoint. Flink has no call for that. */
public final class Lifecycle {
  private Lifecycle() {}

  /** Returns whether a snapshot is the savepoint of a stop. */
  public static boolean isStop(CheckpointOptions options) {
    return options.getCheckpointType() instanceof SavepointType savepoint
        && savepoint.isSynchronous();
  }

  /**
   * Returns whether the operator has had its last element. It serves ahead of a barrier, where the
   * kind of snapshot is not known: by then Flink has turned the operator's timers off.
   */
  public static boolean isStopping(ProcessingTimeService timers) {
    ScheduledFuture<?> probe =
        timers.registerTimer(timers.getCurrentProcessingTime() + 1, time -> {});
    return probe instanceof NeverCompleteFuture;
  }
}
