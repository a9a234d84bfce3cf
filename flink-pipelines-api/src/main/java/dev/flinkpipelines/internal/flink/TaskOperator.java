package dev.flinkpipelines.internal.flink;

import java.util.Optional;
import java.util.concurrent.ScheduledFuture;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.util.concurrent.NeverCompleteFuture;

/**
 * An operator that knows its task, and whether its job is being stopped. Flink has no calls for
 * either.
 */
public abstract class TaskOperator<O> extends AbstractStreamOperator<O> {
  private static final long serialVersionUID = 1L;

  /** Hears of each barrier, just before the operator's state is taken. */
  protected void beforeSnapshot(Barrier barrier) throws Exception {}

  @Override
  public final OperatorSnapshotFutures snapshotState(
      long checkpointId, long timestamp, CheckpointOptions options, CheckpointStreamFactory streams)
      throws Exception {
    boolean isStop =
        options.getCheckpointType() instanceof SavepointType savepoint && savepoint.isSynchronous();
    beforeSnapshot(
        new Barrier(
            checkpointId,
            isStop,
            Optional.of(options.getTargetLocation())
                .filter(location -> isStop && !location.isDefaultReference())
                .map(AbstractFsCheckpointStorageAccess::decodePathFromReference)));
    return super.snapshotState(checkpointId, timestamp, options, streams);
  }

  protected final RunningTask task() {
    return new RunningTask(getContainingTask());
  }

  /** Returns the mailbox that serves this operator and those after it, but no checkpoints. */
  protected final MailboxExecutor mailbox() {
    return getContainingTask()
        .getMailboxExecutorFactory()
        .createExecutor(getOperatorConfig().getChainIndex());
  }

  /**
   * Returns whether the operator has had its last element. Ahead of a barrier the kind of snapshot
   * is not known yet, but a stop has already turned the operator's timers off.
   */
  protected final boolean isStopping() {
    ScheduledFuture<?> probe =
        getProcessingTimeService()
            .registerTimer(getProcessingTimeService().getCurrentProcessingTime() + 1, _ -> {});
    return probe instanceof NeverCompleteFuture;
  }
}
