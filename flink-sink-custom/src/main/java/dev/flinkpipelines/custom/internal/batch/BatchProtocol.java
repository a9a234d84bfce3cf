package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.BatchSettings;
import dev.flinkpipelines.internal.commit.Backlog;
import dev.flinkpipelines.internal.commit.EpochTarget;
import dev.flinkpipelines.internal.commit.ShardedProtocol;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.util.function.Supplier;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Commits a cut by handing its batches to the user's handler. */
record BatchProtocol<T>(
    FlowContext<T> flow, BatchHandler<T> handler, BatchStorage storage, int shard)
    implements ShardedProtocol<Cut> {
  @Override
  public boolean markEnded(int[] shards) throws IOException {
    return storage.markEnded(shards);
  }

  @Override
  public int shardOf(Cut cut) {
    return cut.shard();
  }

  @Override
  public BatchProtocol<T> forShard(int other) {
    return new BatchProtocol<>(flow, handler, storage, other);
  }

  @Override
  public SimpleVersionedSerializer<Cut> serializer() {
    return new Cut.Serializer();
  }

  @Override
  public long rowsIn(Cut cut) {
    return cut.rows();
  }

  @Override
  public Backlog.Limit backlogLimit(SinkOptions options) {
    return Backlog.Limit.ofBytes(options.get(BatchSettings.MAX_BACKLOG).getBytes());
  }

  @Override
  public long weigh(Supplier<Cut> cut, int storedBytes) {
    return cut.get().weight();
  }

  @Override
  public boolean waitsOutOutages() {
    return true;
  }

  @Override
  public EpochTarget<Cut> openTarget(SinkOptions options, RuntimeContext task) throws IOException {
    return new BatchTarget<>(this, options, task);
  }
}
