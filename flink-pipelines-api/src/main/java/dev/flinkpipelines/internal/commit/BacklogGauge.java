package dev.flinkpipelines.internal.commit;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Weighs the epochs that are due, and publishes whether they are over the limit. */
final class BacklogGauge<M> {
  private final Ledger ledger;
  private final CommitProtocol<M> protocol;
  private final Backlog.Limit limit;
  private final Backlog backlog;
  private final int shard;
  private final Map<EpochId, Long> weights = new HashMap<>();

  BacklogGauge(
      Ledger ledger, CommitProtocol<M> protocol, Backlog.Limit limit, Backlog backlog, int shard) {
    this.shard = shard;
    this.ledger = ledger;
    this.protocol = protocol;
    this.limit = limit;
    this.backlog = backlog;
  }

  /** The task's thread calls it after a checkpoint, and the commit's after a commit. */
  synchronized void update() throws IOException {
    List<Ledger.Pending> due = ledger.due();
    weights.keySet().retainAll(due.stream().map(Ledger.Pending::id).collect(toSet()));
    long bytes =
        due.stream()
            .mapToLong(epoch -> weights.computeIfAbsent(epoch.id(), _ -> weigh(epoch)))
            .sum();
    backlog.publish(
        shard,
        bytes > limit.bytes()
            || (due.size() > 1
                && Duration.ofMillis(ledger.oldestPendingMillis()).compareTo(limit.age()) > 0));
  }

  private long weigh(Ledger.Pending epoch) {
    return epoch.messages().stream()
        .mapToLong(stored ->
            protocol.weigh(
                () -> Commits.decode(protocol, List.of(stored)).getFirst(), stored.length))
        .sum();
  }
}
