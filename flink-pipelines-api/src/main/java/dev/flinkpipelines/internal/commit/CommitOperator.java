package dev.flinkpipelines.internal.commit;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.events.CountingOperator;
import dev.flinkpipelines.internal.events.Counts;
import dev.flinkpipelines.internal.flink.Barrier;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.runtime.BackgroundWork;
import dev.flinkpipelines.internal.runtime.EndOfInput;
import dev.flinkpipelines.internal.runtime.Workers;
import dev.flinkpipelines.internal.storage.FlowJournal;
import dev.flinkpipelines.spi.CommitProgress;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Ties a {@link Ledger} to Flink's checkpoints. It seals in {@link #snapshotState}, so it needs no
 * checkpoint ids from the writers, which could only guess one at the end of input.
 */
final class CommitOperator<M> extends CountingOperator<Void>
    implements OneInputStreamOperator<byte[], Void> {
  private static final long serialVersionUID = 1L;
  private static final Duration FIRST_ANSWER = Duration.ofSeconds(5);

  private final FlowContext<?> flow;
  private final CommitProtocol<M> protocol;
  private final String freshWriterId;

  private transient ListState<byte[]> stored;
  private transient Ledger ledger;
  private transient EpochTarget<M> target;
  private transient EpochCommitter<M> committer;
  private transient BackgroundWork commits;
  private transient AtomicBoolean isQueued;
  private transient volatile long lastCommitMillis;
  private transient EndOfInput end;
  private transient BacklogGauge<M> backlog;
  private transient CommitProgress progress;
  private transient long reported;

  CommitOperator(FlowContext<?> flow, CommitProtocol<M> protocol, String freshWriterId) {
    super(flow);
    this.flow = flow;
    this.protocol = protocol;
    this.freshWriterId = freshWriterId;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    super.initializeState(context);
    stored =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>("ledger", BytePrimitiveArraySerializer.INSTANCE));
    // isRestored() is also true for an operator that is new to a restored job.
    Ledger.State state = Ledger.State.fresh(freshWriterId);
    try {
      for (byte[] bytes : stored.get()) {
        state =
            SimpleVersionedSerialization.readVersionAndDeSerialize(new LedgerSerializer(), bytes);
      }
    } catch (IOException e) {
      throw flow.fail("its commit state in the restored snapshot is damaged.", e);
    } catch (PipelineException e) {
      throw flow.blame(e);
    }
    ledger = new Ledger(state, new SecureRandom());
  }

  @Override
  public void open() throws Exception {
    getMetricGroup().gauge("pendingEpochs", ledger::pendingEpochs);
    getMetricGroup().gauge("oldestPendingEpochMillis", ledger::oldestPendingMillis);
    getMetricGroup().gauge("lastCommitMillis", () -> lastCommitMillis);
    end = new EndOfInput();
    isQueued = new AtomicBoolean();
    progress = new CommitProgress(flow, getMetricGroup());
    try {
      SinkOptions options = flow.resolveOptions();
      FlowIdentity.of(flow).claim();
      target = protocol.openTarget(options, getRuntimeContext());
      backlog =
          new BacklogGauge<>(
              ledger,
              protocol,
              protocol.backlogLimit(options),
              new Backlog(flow, getRuntimeContext()));
      committer =
          new EpochCommitter<>(
              ledger,
              protocol,
              target,
              (epoch, took) -> {
                lastCommitMillis = took.toMillis();
                progress.committed(epoch.checkpoint(), epoch.rows());
                backlog.update();
              });
      commits =
          new BackgroundWork(
              "commit-" + flow.flow(),
              protocol.waitsOutOutages() ? Workers.WAITING : Workers.COMMITS,
              task(),
              flow::blame);
      recover(options.get(CommitProtocol.ALLOW_REWIND) ? freshWriterId : null);
    } catch (Exception e) {
      throw flow.blame(e);
    }
    commitUpTo(FlowJournal.RESTORED);
  }

  /**
   * No checkpoint starts before this returns, so none completes on top of a history that is
   * refused. But an outage must not hold up the other flows, unless storage shows that the snapshot
   * is old.
   */
  private void recover(@Nullable String rewindSeed) throws Exception {
    if (protocol.waitsOutOutages() && FlowIdentity.of(flow).rewoundTo() == null) {
      commits.submit(() -> committer.recover(rewindSeed));
      commits.awaitAtMost(FIRST_ANSWER);
    } else {
      committer.recover(rewindSeed);
    }
  }

  @Override
  public void processElement(StreamRecord<byte[]> element) {
    if (ledger.add(element.getValue())) {
      count(Counts.COMMITS).add(1);
    }
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    super.snapshotState(context);
    stored.update(
        List.of(
            SimpleVersionedSerialization.writeVersionAndSerialize(
                new LedgerSerializer(), ledger.seal(context.getCheckpointId()))));
  }

  @Override
  protected void beforeSnapshot(Barrier barrier) {
    end.snapshot(barrier);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    commitUpTo(checkpointId);
    TableClaim table = FlowIdentity.of(flow).table();
    if (table != null && table.isAwaited()) {
      commits.submit(() -> reportCommitted(checkpointId));
    }
    if (end.isStoppedBy(checkpointId)) {
      target.stopping();
    } else if (end.isReachedBy(checkpointId)) {
      commits.submit(() -> {
        commitAll();
        committer.audit(true);
        target.finish();
        progress.ended(checkpointId, getRuntimeContext().getTaskInfo());
      });
      commits.awaitServingCheckpoints();
    }
  }

  private void commitUpTo(long checkpoint) throws Exception {
    boolean hasWork = committer.release(checkpoint);
    backlog.update();
    if (hasWork) {
      queueCommit();
    } else if (ledger.pendingEpochs() == 0) {
      commits.submit(() -> committer.audit(false));
    }
  }

  /** Each commit queues anew, so that a slow flow does not keep one of the shared threads. */
  private void queueCommit() {
    if (!isQueued.getAndSet(true)) {
      commits.submit(() -> {
        isQueued.set(false);
        FlowIdentity.of(flow).requireNewestCopy();
        if (committer.commitNext()) {
          queueCommit();
        }
      });
    }
  }

  /** The table's readers wait for this, since the table does not show that nothing more is due. */
  private void reportCommitted(long checkpoint) throws Exception {
    commitAll();
    FlowIdentity identity = FlowIdentity.of(flow);
    requireNonNull(identity.storage()).catchUp().recordCommit(identity.id(), checkpoint, reported);
    reported = checkpoint;
  }

  private void commitAll() throws Exception {
    if (!ledger.due().isEmpty()) {
      FlowIdentity.of(flow).requireNewestCopy();
      committer.commitDue();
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
    if (commits != null) {
      target.stopping();
      commits.submit(this::commitAll);
    }
    IOUtils.closeAll(commits, this::settle, target, super::close);
  }

  private void settle() throws Exception {
    if (target == null) {
      return;
    }
    List<byte[]> unsealed = ledger.takeUnsealed();
    if (!unsealed.isEmpty()) {
      target.abort(Commits.decode(protocol, unsealed));
    }
    if (!task().isCancelledOrFailing() && (!unsealed.isEmpty() || ledger.pendingEpochs() > 0)) {
      throw new IOException(flow.describe("the task ended before its last rows were committed."));
    }
  }
}
