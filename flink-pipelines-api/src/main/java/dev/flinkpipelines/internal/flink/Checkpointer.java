package dev.flinkpipelines.internal.flink;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.apache.flink.runtime.checkpoint.CompletedCheckpoint;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;

/** A job's checkpoints, as an enumerator sees them. Flink has no public call that asks for one. */
public final class Checkpointer {
  private final OperatorCoordinator.Context job;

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
    return coordinator().triggerCheckpoint(false).thenApply(CompletedCheckpoint::getCheckpointID);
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
