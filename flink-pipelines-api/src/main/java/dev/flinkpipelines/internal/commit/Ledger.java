package dev.flinkpipelines.internal.commit;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;

/**
 * A flow's epochs: the last one committed, those that wait, and the messages of the next. The task
 * thread seals epochs and the commit thread retires them.
 */
final class Ledger {
  static final TargetState.Recorded NOTHING = new TargetState.Recorded(null, "");

  /** An epoch that waits for its checkpoint or for its turn. */
  record Pending(EpochId id, List<byte[]> messages, long checkpoint, long sinceNanos) {
    long rows() {
      return messages.stream().mapToLong(Commits::rowsIn).sum();
    }
  }

  /** All that a checkpoint keeps. */
  record State(
      String writerId, TargetState.Recorded committed, long nextNumber, List<Pending> pending) {
    static State fresh(String writerId) {
      return new State(writerId, NOTHING, 1, List.of());
    }
  }

  private final java.util.random.RandomGenerator nonces;
  private final Deque<Pending> pending;
  private List<byte[]> unsealed = new ArrayList<>();
  private String writerId;
  private TargetState.Recorded committed;
  private long nextNumber;
  private long completedCheckpoint = -1;

  Ledger(State state, java.util.random.RandomGenerator nonces) {
    this.nonces = nonces;
    this.pending = new ArrayDeque<>(state.pending());
    this.writerId = state.writerId();
    this.committed = state.committed();
    this.nextNumber = state.nextNumber();
  }

  /** Returns whether the message begins an epoch. */
  synchronized boolean add(byte[] message) {
    unsealed.add(message);
    return unsealed.size() == 1;
  }

  /** Seals what has arrived. An empty epoch takes no number, so an idle job commits nothing. */
  synchronized State seal(long checkpoint) {
    if (!unsealed.isEmpty()) {
      var id = new EpochId(nextNumber++, nonces.nextInt(1 << EpochId.NONCE_BITS));
      pending.add(new Pending(id, takeUnsealed(), checkpoint, System.nanoTime()));
    }
    return state();
  }

  synchronized State state() {
    return new State(writerId, committed, nextNumber, List.copyOf(pending));
  }

  synchronized List<byte[]> takeUnsealed() {
    List<byte[]> taken = unsealed;
    unsealed = new ArrayList<>();
    return taken;
  }

  /** Releases all that was sealed up to a checkpoint, also under aborted ones and savepoints. */
  synchronized boolean complete(long checkpoint) {
    completedCheckpoint = Math.max(completedCheckpoint, checkpoint);
    return hasDue();
  }

  synchronized String writerId() {
    return writerId;
  }

  synchronized boolean hasDue() {
    return !pending.isEmpty() && pending.element().checkpoint() <= completedCheckpoint;
  }

  /** Returns the epochs whose checkpoint is complete, in order. */
  synchronized List<Pending> due() {
    return pending.stream().takeWhile(epoch -> epoch.checkpoint() <= completedCheckpoint).toList();
  }

  /**
   * Takes the target's word for what is committed.
   *
   * @return false if the target's last epoch is not of this history
   */
  synchronized boolean advanceTo(TargetState.Recorded target) {
    EpochId last = target.last();
    if (!Objects.equals(last, committed.last())) {
      if (last == null || !advanceToJustBefore(last)) {
        return false;
      }
      pending.remove();
    }
    committed = target;
    return true;
  }

  /** Retires the epochs before a pending one. Returns false if there is no such epoch. */
  synchronized boolean advanceToJustBefore(EpochId id) {
    if (pending.stream().noneMatch(epoch -> epoch.id().equals(id))) {
      return false;
    }
    while (!pending.element().id().equals(id)) {
      committed = new TargetState.Recorded(pending.remove().id(), committed.receipt());
    }
    return true;
  }

  /** Starts a history of which the target knows nothing. What is pending becomes its beginning. */
  synchronized void fork(String newWriterId) {
    writerId = newWriterId;
    committed = NOTHING;
  }

  synchronized int pendingEpochs() {
    return pending.size();
  }

  synchronized long oldestPendingMillis() {
    return pending.isEmpty() ? 0 : (System.nanoTime() - pending.element().sinceNanos()) / 1_000_000;
  }
}
