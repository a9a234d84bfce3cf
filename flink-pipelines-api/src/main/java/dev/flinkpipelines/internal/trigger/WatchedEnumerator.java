package dev.flinkpipelines.internal.trigger;

import dev.flinkpipelines.internal.flink.Checkpointer;
import dev.flinkpipelines.internal.source.ForwardingEnumerator;
import dev.flinkpipelines.internal.storage.RunStorage;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/**
 * Takes a checkpoint once all readers have ended. Its barrier follows all their rows, so for a held
 * source it is noted in storage as the one that a flow must commit to have caught up.
 */
final class WatchedEnumerator<S extends SourceSplit, C> extends ForwardingEnumerator<S, C> {
  private static final long RETRY_MILLIS = 50;

  /** One checkpoint lets a source finish, and a later one shows that it has. */
  private static final int CHECKPOINTS_TO_FINISH = 5;

  private final SplitEnumeratorContext<S> context;
  private final Watch watch;
  private final Checkpointer checkpoints;
  private final Set<Integer> ended = new HashSet<>();
  private int failovers;
  private int taken;
  private boolean isBusy;
  private boolean isNudging;
  private long nudgeMillis = RETRY_MILLIS;

  WatchedEnumerator(
      SplitEnumerator<S, C> enumerator, SplitEnumeratorContext<S> context, Watch watch)
      throws ReflectiveOperationException {
    super(enumerator);
    this.context = context;
    this.watch = watch;
    this.checkpoints = new Checkpointer(context);
  }

  @Override
  public void handleSourceEvent(int reader, SourceEvent event) {
    if (WatchedSource.Event.ENDED.equals(event)) {
      ended.add(reader);
      ThrowingRunnable.unchecked(this::advance).run();
    } else {
      enumerator.handleSourceEvent(reader, event);
    }
  }

  /** Flink calls this for each reader that it restarts, even with no splits. */
  @Override
  public void addSplitsBack(List<S> splits, int reader) {
    ended.remove(reader);
    failovers++;
    taken = 0;
    enumerator.addSplitsBack(splits, reader);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    enumerator.notifyCheckpointComplete(checkpointId);
    advance();
  }

  private void advance() throws Exception {
    if (isBusy || ended.size() < context.currentParallelism()) {
      return;
    } else if (needsCheckpoint()) {
      isBusy = true;
      int before = failovers;
      var _ =
          checkpoints
              .take()
              .whenCompleteAsync(
                  (checkpoint, _) -> inTurn(() -> settle(failovers == before ? checkpoint : null)),
                  after(RETRY_MILLIS));
    } else if (watch.isHeld() && taken == 0 && !isNudging) {
      nudge();
    }
  }

  /**
   * A source of the older kind cannot be watched, and needs checkpoints to finish. It gets them
   * ever more rarely.
   */
  private void nudge() {
    isNudging = true;
    nudgeMillis *= 2;
    after(nudgeMillis)
        .execute(() ->
            inTurn(() -> {
              isNudging = false;
              if (taken == 0 && !isBusy) {
                var _ = checkpoints.take();
                advance();
              }
            }));
  }

  private static Executor after(long millis) {
    return CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS);
  }

  private void inTurn(ThrowingRunnable<Exception> work) {
    try {
      context.runInCoordinatorThread(ThrowingRunnable.unchecked(work));
    } catch (RejectedExecutionException _) {
      // The job has ended, or a failover has replaced this enumerator.
    }
  }

  private boolean needsCheckpoint() throws Exception {
    if (watch.storage() == null) {
      return taken == 0;
    }
    return watch.isHeld()
        ? taken == 0 && checkpoints.haveFinished(watch.awaited())
        : taken < CHECKPOINTS_TO_FINISH && !checkpoints.haveFinished(Set.of(watch.uid()));
  }

  /** Takes the checkpoint that was asked for, or null if it failed or proves nothing. */
  private void settle(@Nullable Long checkpoint) throws Exception {
    isBusy = false;
    RunStorage storage = watch.storage();
    if (checkpoint != null) {
      taken++;
      if (watch.isHeld() && storage != null) {
        storage.catchUp().recordEnd(watch.uid(), checkpoint);
      }
    }
    advance();
  }
}
