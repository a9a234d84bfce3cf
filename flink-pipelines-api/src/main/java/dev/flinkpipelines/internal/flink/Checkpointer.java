package dev.flinkpipelines.internal.flink;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.apache.flink.runtime.checkpoint.CheckpointFailureReason;
import org.apache.flink.runtime.checkpoint.CompletedCheckpoint;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A job's checkpoints, as an enumerator sees them. Flink has no public call that asks for one. */
public final class Checkpointer {
  private static final Logger LOG = LoggerFactory.getLogger(Checkpointer.class);
  private static final Executor LATER = CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS);

  private final OperatorCoordinator.Context job;

  /**
   * How long a checkpoint may wait for the sources' coordinators. One may only be slow, so it
   * grows.
   */
  private final AtomicLong patienceMillis = new AtomicLong(5000);

  public Checkpointer(SplitEnumeratorContext<?> context) throws ReflectiveOperationException {
    job =
        (OperatorCoordinator.Context)
            MethodUtils.invokeMethod(context, true, "getCoordinatorContext");
  }

  /** It is not there yet while an enumerator is restored. */
  private CheckpointCoordinator coordinator() {
    return requireNonNull(job.getCheckpointCoordinator());
  }

  /**
   * Takes a checkpoint now, and returns its id. It fails while tasks are starting or restarting.
   */
  public CompletableFuture<Long> take() {
    WholeCheckpoints.enforce(coordinator());
    CompletableFuture<CompletedCheckpoint> checkpoint = coordinator().triggerCheckpoint(false);
    abortWhileStuck(checkpoint);
    return checkpoint.thenApply(CompletedCheckpoint::getCheckpointID);
  }

  /**
   * Flink holds a coordinator's events back during a checkpoint, and forgets them if their task
   * restarts meanwhile. The next checkpoint then waits for their delivery until it times out. The
   * one after that does not. Flink aborts its periodic checkpoints as a restart begins, which frees
   * the events.
   */
  private void abortWhileStuck(CompletableFuture<?> awaited) {
    if (awaited.isDone()) {
      return;
    }
    long begunBefore = System.currentTimeMillis() - patienceMillis.get();
    if (coordinator().getPendingCheckpoints().values().stream()
        .anyMatch(pending ->
            pending.getNumberOfNonAcknowledgedOperatorCoordinators() > 0
                && pending.getCheckpointTimestamp() < begunBefore)) {
      LOG.info("A checkpoint is stuck in a source's coordinator, and is taken again.");
      patienceMillis.updateAndGet(millis -> 2 * millis);
      // This reason does not count against the failures that the job tolerates.
      coordinator()
          .abortPendingCheckpoints(
              new CheckpointException(CheckpointFailureReason.JOB_FAILOVER_REGION));
    }
    LATER.execute(() -> abortWhileStuck(awaited));
  }

  /** Returns whether the last checkpoint shows that the operators of these uids have finished. */
  public boolean haveFinished(Set<String> uids) throws Exception {
    return coordinator().getSuccessfulCheckpoints().reversed().stream()
        .limit(1)
        .flatMap(checkpoint -> checkpoint.getOperatorStates().values().stream())
        .filter(OperatorState::isFullyFinished)
        .flatMap(operator -> operator.getOperatorUid().stream())
        .collect(toSet())
        .containsAll(uids);
  }
}
