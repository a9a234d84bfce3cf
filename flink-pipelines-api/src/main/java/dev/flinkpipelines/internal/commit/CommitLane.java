package dev.flinkpipelines.internal.commit;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.flink.RunningTask;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.runtime.BackgroundWork;
import dev.flinkpipelines.internal.runtime.Workers;
import dev.flinkpipelines.spi.CommitProgress;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.IOUtils;

/**
 * Commits the epochs of one {@link Ledger} in order, off the task's thread. Only that thread calls
 * it.
 */
final class CommitLane<M> implements AutoCloseable {
  private static final Duration FIRST_ANSWER = Duration.ofSeconds(5);

  private final FlowContext<?> flow;
  private final CommitProtocol<M> protocol;
  private final Ledger ledger;
  private final RunningTask task;
  private final boolean allowsRewind;
  private final CommitProgress progress;
  private final EpochTarget<M> target;
  private final BacklogGauge<M> backlog;
  private final EpochCommitter<M> committer;
  private final BackgroundWork commits;
  private final AtomicBoolean isQueued = new AtomicBoolean();
  private volatile long lastCommitMillis;
  private long reported;

  CommitLane(
      FlowContext<?> flow,
      CommitProtocol<M> protocol,
      int shard,
      Ledger ledger,
      RunningTask task,
      RuntimeContext context)
      throws Exception {
    MetricGroup metrics = ShardedProtocol.metricsOf(shard, context);
    this.flow = flow;
    this.protocol = protocol;
    this.ledger = ledger;
    this.task = task;
    metrics.gauge("pendingEpochs", ledger::pendingEpochs);
    metrics.gauge("oldestPendingEpochMillis", ledger::oldestPendingMillis);
    metrics.gauge("lastCommitMillis", () -> lastCommitMillis);
    progress = new CommitProgress(flow, metrics);
    SinkOptions options = flow.resolveOptions();
    allowsRewind = options.get(CommitProtocol.ALLOW_REWIND);
    backlog =
        new BacklogGauge<>(
            ledger, protocol, protocol.backlogLimit(options), new Backlog(flow, context), shard);
    target = protocol.openTarget(options, context);
    committer = new EpochCommitter<>(ledger, protocol, target, this::committed);
    commits =
        new BackgroundWork(
            "commit-" + flow.flow(),
            protocol.waitsOutOutages() ? Workers.WAITING : Workers.COMMITS,
            task,
            flow::blame);
  }

  private void committed(Ledger.Pending epoch, Duration took) throws IOException {
    lastCommitMillis = took.toMillis();
    progress.committed(epoch.checkpoint(), epoch.rows());
    backlog.update();
  }

  Ledger ledger() {
    return ledger;
  }

  /**
   * No checkpoint starts before this returns, so none completes on top of a history that is
   * refused. But an outage must not hold up the other flows, unless storage shows that the snapshot
   * is old.
   */
  void recover(String freshWriterId) throws Exception {
    String rewindSeed = allowsRewind ? freshWriterId : null;
    if (protocol.waitsOutOutages() && FlowIdentity.of(flow).rewoundTo() == null) {
      commits.submit(() -> committer.recover(rewindSeed));
      commits.awaitAtMost(FIRST_ANSWER);
    } else {
      committer.recover(rewindSeed);
    }
  }

  void commitUpTo(long checkpoint) throws IOException {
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

  /** A table's readers wait for this, since the table does not show that nothing more is due. */
  void reportOnceCommitted(long checkpoint) {
    commits.submit(() -> {
      commitAll();
      FlowIdentity identity = FlowIdentity.of(flow);
      requireNonNull(identity.storage())
          .catchUp()
          .recordCommit(identity.id(), checkpoint, reported);
      reported = checkpoint;
    });
  }

  private void commitAll() throws Exception {
    if (ledger.hasDue()) {
      FlowIdentity.of(flow).requireNewestCopy();
      committer.commitDue();
    }
  }

  /** Hears that the job stops, and has all that is due committed. */
  void stop() {
    target.stopping();
    commits.submit(this::commitAll);
  }

  /** Hears that a complete checkpoint holds all the input. */
  void end() {
    commits.submit(() -> {
      commitAll();
      committer.audit(true);
      target.finish();
    });
  }

  /** Waits for all that was asked so far, while the task goes on answering checkpoints. */
  void await() throws InterruptedException {
    commits.awaitServingCheckpoints();
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(commits, this::abortUnsealedAndCheckDrained, target);
  }

  private void abortUnsealedAndCheckDrained() throws Exception {
    List<byte[]> unsealed = ledger.takeUnsealed();
    if (!unsealed.isEmpty()) {
      target.abort(Commits.decode(protocol, unsealed));
    }
    if (!task.isCancelledOrFailing() && (!unsealed.isEmpty() || ledger.pendingEpochs() > 0)) {
      throw new IOException(flow.describe("the task ended before its last rows were committed."));
    }
  }
}
