package dev.flinkpipelines.internal.commit;

import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.jspecify.annotations.Nullable;

/** The one subtask that commits a flow, or its first shard. */
final class SingleCommitOperator<M> extends CommitOperator<M> {
  private static final long serialVersionUID = 1L;

  private final boolean isSharded;
  private transient ListState<byte[]> ledger;

  SingleCommitOperator(FlowContext<?> flow, CommitProtocol<M> protocol) {
    super(flow, protocol);
    this.isSharded = protocol instanceof ShardedProtocol;
  }

  @Override
  public void open() throws Exception {
    if (isSharded) {
      firstShardRuns().set(0, true);
    }
    super.open();
  }

  @Override
  void ended(boolean wasIdle) throws IOException {
    if (isSharded) {
      firstShardRuns().set(0, false);
    }
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    super.initializeState(context);
    ledger =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>("ledger", BytePrimitiveArraySerializer.INSTANCE));
  }

  @Override
  int[] held() {
    return new int[] {0};
  }

  @Override
  int shardOf(byte[] message) {
    return 0;
  }

  @Override
  byte @Nullable [] load(int shard) throws Exception {
    Iterator<byte[]> stored = ledger.get().iterator();
    return stored.hasNext() ? stored.next() : null;
  }

  @Override
  void store(int shard, byte[] stored) throws Exception {
    ledger.update(List.of(stored));
  }
}
