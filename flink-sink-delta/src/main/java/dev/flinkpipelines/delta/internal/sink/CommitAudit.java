package dev.flinkpipelines.delta.internal.sink;

import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.log.LogHistory;
import dev.flinkpipelines.delta.internal.table.log.OwnCommits;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.internal.commit.EpochId;
import dev.flinkpipelines.internal.commit.TargetState;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a table still holds what one flow has committed.
 *
 * <p>Its {@code txn} action alone is not enough: a RESTORE leaves that in place and a retention
 * setting can expire it. So the commits that others have made since our last look are read as well,
 * and so are our own recent ones, which another writer may have overwritten.
 */
final class CommitAudit {
  private final TableLog log;
  private final OwnCommits ownCommits = new OwnCommits();

  CommitAudit(TableLog log) {
    this.log = log;
  }

  static String appId(String writerId) {
    return "flink-pipelines-" + writerId;
  }

  /** Looks at the flow's recent commits again: at all of them, or at those whose turn it is. */
  Optional<TargetState.RolledBack> findLoss(Snapshot table, boolean all) throws IOException {
    OptionalLong lost = ownCommits.findOverwritten(table, log.store(), all);
    return lost.isEmpty()
        ? Optional.empty()
        : Optional.of(overwritten("version " + lost.getAsLong()));
  }

  /**
   * Returns what the table holds of a writer's epochs.
   *
   * @param inspected its latest version, or null if it is gone
   */
  TargetState examine(
      @Nullable Snapshot inspected,
      String writerId,
      TargetState.Recorded known,
      boolean isFirstLook)
      throws IOException {
    Receipt receipt = known.receipt().isEmpty() ? null : Receipt.parse(known.receipt());
    if (inspected == null) {
      return known.last() == null
          ? new TargetState.Recorded(null, Receipt.NO_TABLE.text())
          : new TargetState.RolledBack("its table was deleted, or the sink now names another");
    }
    String tableId = KernelInternals.tableId(inspected);
    if (receipt != null
        && !receipt.tableId().isEmpty()
        && (!receipt.tableId().equals(tableId) || inspected.getVersion() < receipt.seen())) {
      if (known.last() != null) {
        return new TargetState.RolledBack("its table was replaced, or the sink now names another");
      }
      receipt = null;
    }
    if (receipt != null && isFirstLook) {
      receipt.unsettled().forEach(ownCommits::add);
    }
    Optional<TargetState.RolledBack> loss = findLoss(inspected, false);
    if (loss.isPresent()) {
      return loss.get();
    } else if (receipt == null) {
      return new TargetState.Recorded(recorded(inspected, writerId), receipt(inspected, -1));
    }
    return receipt.seen() == inspected.getVersion()
        ? known
        : catchUp(inspected, writerId, known.last(), receipt, isFirstLook);
  }

  private static TargetState.RolledBack overwritten(String commit) {
    return new TargetState.RolledBack(
        "another writer overwrote the job's commit in "
            + commit
            + ", so the table lacks the rows of one of the two. That writer's log store does not"
            + " create files atomically, and it must not write while the job runs");
  }

  private @Nullable EpochId recorded(Snapshot table, String writerId) {
    return log.transactionVersion(table, appId(writerId)).map(EpochId::fromToken).orElse(null);
  }

  String receipt(Snapshot table, long own) {
    return new Receipt(KernelInternals.tableId(table), table.getVersion(), own, ownCommits.newest())
        .text();
  }

  /** Has one of the writer's own versions looked at again later. Any thread may call it. */
  void watch(long version) {
    if (!log.isCatalogManaged()) {
      ownCommits.add(version);
    }
  }

  private TargetState catchUp(
      Snapshot table,
      String writerId,
      @Nullable EpochId knownLast,
      Receipt receipt,
      boolean isFirstLook)
      throws IOException {
    long own = receipt.own();
    EpochId logged = knownLast;
    List<LogHistory.Commit> commits =
        log.history().since(receipt.seen(), table, log.store(), isFirstLook);
    boolean sawEveryCommit = commits.size() == table.getVersion() - receipt.seen();
    for (LogHistory.Commit commit : commits) {
      Long token = commit.transactions().get(appId(writerId));
      if (token != null) {
        if (sawEveryCommit
            && logged != null
            && EpochId.fromToken(token).number() > logged.number() + commit.epochs()) {
          return overwritten("a version before " + commit.version());
        }
        own = commit.version();
        logged = EpochId.fromToken(token);
        watch(own);
      } else if (own >= 0
          && commit.operation().equals("RESTORE")
          && commit.restoredVersion().orElse(-1) < own) {
        return new TargetState.RolledBack(
            "version %d restored the table to before the job's commit in version %d"
                .formatted(commit.version(), own));
      } else if (own >= 0 && commit.operation().contains("REPLACE TABLE")) {
        return new TargetState.RolledBack("version " + commit.version() + " replaced the table");
      }
    }
    EpochId last = sawEveryCommit && !isFirstLook ? logged : recorded(table, writerId);
    if (sawEveryCommit && last != null && !last.equals(logged)) {
      // A checksum or a checkpoint still tells of a commit that the log no longer has.
      return overwritten("a version after " + receipt.seen());
    }
    return new TargetState.Recorded(
        last == null && sawEveryCommit ? logged : last, receipt(table, own));
  }
}
