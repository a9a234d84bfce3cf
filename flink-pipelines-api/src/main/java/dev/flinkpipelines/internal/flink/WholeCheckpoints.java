package dev.flinkpipelines.internal.flink;

import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.apache.flink.runtime.checkpoint.CheckpointFailureReason;
import org.apache.flink.runtime.checkpoint.CheckpointPlan;
import org.apache.flink.runtime.checkpoint.CheckpointPlanCalculator;
import org.apache.flink.runtime.execution.ExecutionState;

/**
 * Declines a checkpoint while tasks wait for their restart. Once any task has finished, Flink takes
 * failed and cancelled ones for finished too, and would leave their state out. It only pauses its
 * periodic checkpoints for that time, not those that are asked for.
 */
record WholeCheckpoints(CheckpointPlanCalculator flinks) implements CheckpointPlanCalculator {
  private static final String FIELD = "checkpointPlanCalculator";

  static CheckpointPlanCalculator flinksOwn(CheckpointCoordinator coordinator) {
    var current = (CheckpointPlanCalculator) Fields.read(coordinator, FIELD);
    return current instanceof WholeCheckpoints whole ? whole.flinks() : current;
  }

  static synchronized void enforce(CheckpointCoordinator coordinator) {
    Fields.write(coordinator, FIELD, new WholeCheckpoints(flinksOwn(coordinator)));
  }

  @Override
  public CompletableFuture<CheckpointPlan> calculateCheckpointPlan() {
    return flinks
        .calculateCheckpointPlan()
        .thenCompose(plan ->
            plan.getFinishedTasks().stream()
                    .allMatch(task -> task.getState() == ExecutionState.FINISHED)
                ? CompletableFuture.completedFuture(plan)
                : CompletableFuture.failedFuture(
                    new CheckpointException(
                        CheckpointFailureReason.NOT_ALL_REQUIRED_TASKS_RUNNING)));
  }
}
