package dev.flinkpipelines.internal.flink;

import java.util.Arrays;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.jspecify.annotations.Nullable;

/** The part of a shuffle by key that reaches one subtask. */
public record KeyPartition(int index, int count, int keyGroups) {
  public static KeyPartition of(RuntimeContext task) {
    TaskInfo info = task.getTaskInfo();
    return new KeyPartition(
        info.getIndexOfThisSubtask(),
        info.getNumberOfParallelSubtasks(),
        info.getMaxNumberOfParallelSubtasks());
  }

  /** Returns the number by which the rows of a key are shuffled. */
  public static int hashOf(@Nullable Object[] key) {
    return Arrays.deepHashCode(key);
  }

  /** Returns whether it gets the rows of a key, given as the sink's {@code KeyReader} reads it. */
  public boolean gets(@Nullable Object[] key) {
    return count == 1
        || KeyGroupRangeAssignment.assignKeyToParallelOperator(hashOf(key), keyGroups, count)
            == index;
  }
}
