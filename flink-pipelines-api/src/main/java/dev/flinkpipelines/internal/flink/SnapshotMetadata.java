package dev.flinkpipelines.internal.flink;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.StateObjectCollection;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.util.ExceptionUtils;

/** What the metadata file of a checkpoint or savepoint lists. */
public record SnapshotMetadata(long checkpointId, List<Operator> operators) {
  /** The name of the state that holds counts for the event log. Dropping it changes no result. */
  public static final String COUNTS = "counts-1";

  /** How many of an operator's subtasks had finished. */
  public enum Finished {
    NONE,
    SOME,
    ALL
  }

  /**
   * An operator in the snapshot. Flink lists the stateless ones too.
   *
   * @param hasState whether it holds more than what serves the event log
   * @param isEmpty whether it holds not even that, so that Flink does not miss the operator
   */
  public record Operator(
      String name,
      String id,
      Optional<String> uid,
      boolean hasState,
      boolean isEmpty,
      Finished finished) {}

  /**
   * Parses the file of the snapshot at a path.
   *
   * @return empty if it does not parse
   * @throws IOException if the snapshot's folder cannot be reached
   */
  public static Optional<SnapshotMetadata> parse(byte[] file, String path) throws IOException {
    try {
      CheckpointMetadata metadata =
          Checkpoints.loadCheckpointMetadata(
              new DataInputStream(new ByteArrayInputStream(file)),
              Thread.currentThread().getContextClassLoader(),
              path);
      return Optional.of(
          new SnapshotMetadata(
              metadata.getCheckpointId(),
              metadata.getOperatorStates().stream().map(SnapshotMetadata::describe).toList()));
    } catch (IOException | RuntimeException failure) {
      if (String.valueOf(failure.getMessage()).startsWith("Could not parse external pointer")) {
        throw ExceptionUtils.findThrowable(failure, FileNotFoundException.class)
            .map(IOException.class::cast)
            .orElseGet(() -> new IOException(failure));
      }
      return Optional.empty();
    }
  }

  private static Operator describe(OperatorState state) {
    Collection<OperatorSubtaskState> subtasks = state.getStates();
    // hasSubtaskStates() would be true of every operator.
    boolean isEmpty =
        state.getCoordinatorState() == null
            && subtasks.stream().noneMatch(OperatorSubtaskState::hasState);
    boolean hasState =
        (state.getCoordinatorState() != null && state.getCoordinatorState().getStateSize() > 0)
            || subtasks.stream().anyMatch(SnapshotMetadata::hasMoreThanCounts);
    Finished finished =
        subtasks.stream().anyMatch(OperatorSubtaskState::isFinished)
            ? Finished.SOME
            : Finished.NONE;
    String id = state.getOperatorID().toHexString();
    return new Operator(
        state.getOperatorName().orElse(id),
        id,
        state.getOperatorUid(),
        hasState,
        isEmpty,
        state.isFullyFinished() ? Finished.ALL : finished);
  }

  private static boolean hasMoreThanCounts(OperatorSubtaskState subtask) {
    return subtask.toBuilder()
            .setManagedOperatorState(StateObjectCollection.empty())
            .build()
            .hasState()
        || subtask.getManagedOperatorState().stream()
            .anyMatch(handle ->
                !Set.of(COUNTS).containsAll(handle.getStateNameToPartitionOffsets().keySet()));
  }
}
