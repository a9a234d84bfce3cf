package dev.flinkpipelines.internal.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.events.CountingOperator;
import dev.flinkpipelines.internal.events.Counts;
import dev.flinkpipelines.internal.flink.Barrier;
import dev.flinkpipelines.internal.flink.JobFlag;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.runtime.EndOfInput;
import dev.flinkpipelines.internal.storage.FlowJournal;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Ties {@link CommitLane}s to Flink's checkpoints. It seals in {@link #snapshotState}, so it needs
 * no checkpoint ids from the writers, which could only guess one at the end of input.
 */
abstract sealed class CommitOperator<M> extends CountingOperator<Void>
    implements OneInputStreamOperator<byte[], Void>
    permits SingleCommitOperator, ShardsCommitOperator {
  private static final long serialVersionUID = 1L;

  private final FlowContext<?> flow;
  private final CommitProtocol<M> protocol;
  private final String freshWriterId;

  private transient Map<Integer, CommitLane<M>> lanes;
  private transient EndOfInput end;

  CommitOperator(FlowContext<?> flow, CommitProtocol<M> protocol) {
    super(flow);
    this.flow = flow;
    this.protocol = protocol;
    // A job id as identity would commit twice after a resubmit; a fixed name would drop rows after
    // a fresh start. Restored state overrides this one.
    this.freshWriterId = UUID.randomUUID().toString();
  }

  /** Returns the shards whose messages come to this subtask. */
  abstract int[] held();

  abstract int shardOf(byte[] message);

  abstract byte @Nullable [] load(int shard) throws Exception;

  abstract void store(int shard, byte[] ledger) throws Exception;

  /** Hears that all of this subtask's input is committed, or that it never had any. */
  abstract void ended(boolean wasIdle) throws Exception;

  /** Returns the flag that is up while the first shard has not ended. */
  final JobFlag firstShardRuns() {
    return new JobFlag(getRuntimeContext(), flow.sinkUid("first shard"));
  }

  @Override
  public void open() throws Exception {
    lanes = new TreeMap<>();
    end = new EndOfInput();
    for (int shard : held()) {
      byte[] stored = load(shard);
      // A subtask that has finished comes back without state, and must not take that for a rewind.
      if (stored != null || shard == 0) {
        openLane(shard, stored).commitUpTo(FlowJournal.RESTORED);
      }
    }
  }

  private CommitLane<M> openLane(int shard, byte @Nullable [] stored) {
    String writerId =
        shard == 0
            ? freshWriterId
            : UUID.nameUUIDFromBytes((freshWriterId + shard).getBytes(UTF_8)).toString();
    try {
      var ledger =
          new Ledger(
              stored == null ? Ledger.State.fresh(writerId) : decode(stored), new SecureRandom());
      FlowIdentity.of(flow).claim();
      var lane =
          new CommitLane<>(
              flow,
              protocol instanceof ShardedProtocol<M> sharded ? sharded.forShard(shard) : protocol,
              shard,
              ledger,
              task(),
              getRuntimeContext());
      lanes.put(shard, lane);
      lane.recover(writerId);
      return lane;
    } catch (Exception e) {
      throw flow.blame(e);
    }
  }

  private static Ledger.State decode(byte[] stored) {
    try {
      return SimpleVersionedSerialization.readVersionAndDeSerialize(new LedgerSerializer(), stored);
    } catch (IOException e) {
      throw new PipelineException("its commit state in the restored snapshot is damaged.", e);
    }
  }

  @Override
  public void processElement(StreamRecord<byte[]> element) {
    int shard = shardOf(element.getValue());
    CommitLane<M> lane =
        Objects.requireNonNullElseGet(lanes.get(shard), () -> openLane(shard, null));
    if (lane.ledger().add(element.getValue())) {
      count(Counts.COMMITS).add(1);
    }
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    super.snapshotState(context);
    for (Map.Entry<Integer, CommitLane<M>> lane : lanes.entrySet()) {
      store(
          lane.getKey(),
          SimpleVersionedSerialization.writeVersionAndSerialize(
              new LedgerSerializer(), lane.getValue().ledger().seal(context.getCheckpointId())));
    }
  }

  @Override
  protected void beforeSnapshot(Barrier barrier) {
    end.snapshot(barrier);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    TableClaim table = FlowIdentity.of(flow).table();
    for (CommitLane<M> lane : lanes.values()) {
      lane.commitUpTo(checkpointId);
      if (table != null && table.isAwaited()) {
        lane.reportOnceCommitted(checkpointId);
      }
    }
    if (end.isStoppedBy(checkpointId)) {
      lanes.values().forEach(CommitLane::stop);
    } else if (end.isReachedBy(checkpointId)) {
      lanes.values().forEach(CommitLane::end);
      for (CommitLane<M> lane : lanes.values()) {
        lane.await();
      }
      recordEnd(checkpointId);
      ended(lanes.isEmpty());
    }
  }

  private void recordEnd(long checkpoint) {
    try {
      if (!(protocol instanceof ShardedProtocol<M> sharded) || sharded.markEnded(held())) {
        FlowIdentity.of(flow).recordEnd(checkpoint, 0, 1);
      }
    } catch (IOException e) {
      throw flow.blame(e);
    }
  }

  @Override
  public void finish() throws Exception {
    super.finish();
    end.inputEnded();
  }

  /** The last commit of a stopping job is still under way when Flink calls this. */
  @Override
  public void close() throws Exception {
    List<CommitLane<M>> open = lanes == null ? List.of() : List.copyOf(lanes.values());
    open.forEach(CommitLane::stop);
    IOUtils.closeAll(() -> IOUtils.closeAll(open), super::close);
  }
}
