package dev.flinkpipelines.internal.commit;

import dev.flinkpipelines.internal.flink.ShardKeys;
import java.io.IOException;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.metrics.MetricGroup;

/**
 * A protocol whose messages belong to shards, each with epochs of its own. It stands for shard 0
 * itself.
 */
public interface ShardedProtocol<M> extends CommitProtocol<M> {
  /** The most shards. It is the number of key groups in which their state is stored. */
  int MAX_SHARDS = ShardKeys.GROUPS;

  /**
   * Notes that some shards have committed all of an input that has ended, and returns whether they
   * were the last.
   */
  boolean markEnded(int[] shards) throws IOException;

  int shardOf(M message);

  CommitProtocol<M> forShard(int shard);

  static MetricGroup metricsOf(int shard, RuntimeContext task) {
    return shard == 0
        ? task.getMetricGroup()
        : task.getMetricGroup().addGroup("shard", Integer.toString(shard));
  }
}
