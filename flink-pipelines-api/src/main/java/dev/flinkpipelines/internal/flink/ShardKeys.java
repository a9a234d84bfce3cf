package dev.flinkpipelines.internal.flink;

import java.util.stream.IntStream;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/**
 * The keys under which Flink routes and stores shards. Each has a key group to itself, chosen so
 * that the first shards, however many, are far apart and so spread over the subtasks.
 */
public final class ShardKeys {
  public static final int GROUPS = 256;

  private static final int[] KEYS = new int[GROUPS];

  static {
    for (int key = 1, missing = GROUPS; missing > 0; key++) {
      int shard = mirror(KeyGroupRangeAssignment.assignToKeyGroup(key, GROUPS));
      if (KEYS[shard] == 0) {
        KEYS[shard] = key;
        missing--;
      }
    }
  }

  private ShardKeys() {}

  public static int of(int shard) {
    return KEYS[shard];
  }

  /** Returns the shards after the first that a subtask holds. */
  public static IntStream heldBy(TaskInfo subtask) {
    KeyGroupRange groups =
        KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
            GROUPS, subtask.getNumberOfParallelSubtasks(), subtask.getIndexOfThisSubtask());
    return IntStream.range(1, GROUPS).filter(shard -> groups.contains(mirror(shard)));
  }

  private static int mirror(int bits) {
    return Integer.reverse(bits) >>> Integer.numberOfLeadingZeros(GROUPS - 1);
  }
}
