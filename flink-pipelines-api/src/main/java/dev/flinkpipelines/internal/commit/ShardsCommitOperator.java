package dev.flinkpipelines.internal.commit;

import dev.flinkpipelines.internal.flink.JobFlag;
import dev.flinkpipelines.internal.flink.ShardKeys;
import dev.flinkpipelines.internal.runtime.BackgroundWork;
import dev.flinkpipelines.internal.runtime.Workers;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.time.Duration;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.jspecify.annotations.Nullable;

/** The subtasks that commit all other shards. Keyed state lets a rescale move those as they are. */
final class ShardsCommitOperator<M> extends CommitOperator<M> {
  private static final long serialVersionUID = 1L;

  private static final Duration POLL = Duration.ofMillis(20);

  private final ShardedProtocol<M> shards;
  private transient ValueState<byte[]> ledger;

  ShardsCommitOperator(FlowContext<?> flow, ShardedProtocol<M> protocol) {
    super(flow, protocol);
    this.shards = protocol;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    super.initializeState(context);
    ledger =
        context
            .getKeyedStateStore()
            .getState(new ValueStateDescriptor<>("ledger", BytePrimitiveArraySerializer.INSTANCE));
  }

  @Override
  int[] held() {
    return ShardKeys.heldBy(task().info()).toArray();
  }

  @Override
  int shardOf(byte[] message) {
    return Commits.shardOf(shards, message);
  }

  @Override
  byte @Nullable [] load(int shard) throws IOException {
    setCurrentKey(ShardKeys.of(shard));
    return ledger.value();
  }

  @Override
  void store(int shard, byte[] stored) throws IOException {
    setCurrentKey(ShardKeys.of(shard));
    ledger.update(stored);
  }

  /** A flow cannot be refreshed while one commit operator has finished and the other has work. */
  @Override
  void ended(boolean wasIdle) throws Exception {
    if (wasIdle) {
      try (var waiting =
          new BackgroundWork(
              "await-first-shard", Workers.WAITING, task(), IllegalStateException::new)) {
        JobFlag first = firstShardRuns();
        waiting.submit(() -> {
          while (first.isUp()) {
            Thread.sleep(POLL);
          }
        });
        waiting.awaitServingCheckpoints();
      }
    }
  }
}
