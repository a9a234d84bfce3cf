package dev.flinkpipelines.internal.commit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.storage.FlowJournal;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits a ledger's epochs in order, each once. Those that wait go in one commit if they can.
 *
 * <p>Before every commit the target must hold this history's last committed epoch or a pending one.
 * A pending one is routine: a reply was lost, an earlier attempt's commit landed late, or the
 * snapshot was taken just before the commit. Anything else is an older snapshot, a target that was
 * rolled back, or a second copy of the pipeline.
 */
final class EpochCommitter<M> {
  private static final Logger LOG = LoggerFactory.getLogger(EpochCommitter.class);

  /** Hears of each epoch that has landed in this attempt. */
  interface Listener {
    void committed(Ledger.Pending epoch, Duration took) throws IOException;
  }

  private final Ledger ledger;
  private final CommitProtocol<M> protocol;
  private final EpochTarget<M> target;
  private final Listener listener;

  EpochCommitter(
      Ledger ledger, CommitProtocol<M> protocol, EpochTarget<M> target, Listener listener) {
    this.ledger = ledger;
    this.protocol = protocol;
    this.target = target;
    this.listener = listener;
  }

  /**
   * Checks that the ledger and the target tell the same story.
   *
   * @param rewindSeed if not null, a mismatch starts a new history. Its id derives from this seed,
   *     so that a failover before the next checkpoint finds the same history again.
   */
  void recover(@Nullable String rewindSeed) throws Exception {
    Optional<String> mismatch = reconcile();
    if (mismatch.isPresent() && rewindSeed != null) {
      String writerId =
          UUID.nameUUIDFromBytes((ledger.writerId() + rewindSeed).getBytes(UTF_8)).toString();
      LOG.warn("Going on as writer {} because rewinds are allowed: {}", writerId, mismatch.get());
      ledger.fork(writerId);
      mismatch = reconcile();
    }
    mismatch.ifPresent(EpochCommitter::refuse);
  }

  /** Releases the epochs that a checkpoint holds, and returns whether there were any. */
  boolean release(long checkpoint) {
    return ledger.complete(checkpoint);
  }

  void commitDue() throws Exception {
    while (commitNext()) {}
  }

  /** Makes one commit if any is due, and returns whether more are. */
  boolean commitNext() throws Exception {
    List<Ledger.Pending> due = ledger.due();
    if (due.isEmpty()) {
      return false;
    }
    long start = System.nanoTime();
    commit(due);
    Duration took = Duration.ofNanos(System.nanoTime() - start);
    long committed = requireNonNull(ledger.state().committed().last()).number();
    for (Ledger.Pending epoch : due) {
      if (epoch.id().number() <= committed) {
        listener.committed(epoch, took);
      }
    }
    return ledger.hasDue();
  }

  /** Returns as many of the first epochs as go together. */
  private Epoch<M> merge(List<Ledger.Pending> due) {
    List<M> messages = new ArrayList<>(Commits.decode(protocol, due.getFirst().messages()));
    int count = 1;
    for (; count < due.size(); count++) {
      List<M> later = Commits.decode(protocol, due.get(count).messages());
      if (!protocol.canMerge(messages.getFirst(), later.getFirst())) {
        break;
      }
      messages.addAll(later);
    }
    return new Epoch<>(
        ledger.writerId(),
        due.get(count - 1).id(),
        count,
        messages,
        due.getFirst().checkpoint() == FlowJournal.RESTORED);
  }

  /** Fails if the target has lost a commit. */
  void audit(boolean isLast) throws Exception {
    target.audit(isLast).map(EpochCommitter::describe).ifPresent(EpochCommitter::refuse);
  }

  /** Returns once the first epoch at least is committed, also if an earlier attempt has done it. */
  private void commit(List<Ledger.Pending> due) throws Exception {
    Epoch<M> epoch = merge(due);
    CommitAttempts.untilHeld(protocol, target, epoch, () -> holds(due.getFirst().id()))
        .ifPresent(receipt -> ledger.advanceTo(new TargetState.Recorded(epoch.id(), receipt)));
  }

  private boolean holds(EpochId epoch) throws Exception {
    reconcile().ifPresent(EpochCommitter::refuse);
    EpochId last = ledger.state().committed().last();
    return last != null && last.number() >= epoch.number();
  }

  private Optional<String> reconcile() throws Exception {
    Ledger.State state = ledger.state();
    TargetState found = target.inspect(state.writerId(), state.committed());
    return switch (found) {
      case TargetState.RolledBack rolledBack -> Optional.of(describe(rolledBack));
      case TargetState.Recorded recorded when !ledger.advanceTo(recorded) ->
          Optional.of(describe(state, recorded.last()));
      case TargetState.Begun begun when !ledger.advanceToJustBefore(begun.epoch()) ->
          Optional.of(describe(state, begun.epoch()));
      default -> Optional.empty();
    };
  }

  static String describe(TargetState.RolledBack loss) {
    return "the target is behind this job: " + loss.how() + ".";
  }

  private static String describe(Ledger.State state, @Nullable EpochId held) {
    EpochId last = state.committed().last();
    long committed = last == null ? 0 : last.number();
    long inTarget = held == null ? 0 : held.number();
    if (inTarget >= state.nextNumber()) {
      return "the target is ahead of this job: it holds epoch %d, and the job's state ends at epoch %d. An older snapshot was restored, or a second copy of the pipeline is running."
          .formatted(inTarget, state.nextNumber() - 1);
    } else if (inTarget < committed) {
      return "the target is behind this job: it holds epoch %d, but the job has committed epoch %d. The target was rolled back or replaced."
          .formatted(inTarget, committed);
    }
    return "the target has forked from this job: its epoch %d is not the job's epoch %d. The snapshot is from an abandoned attempt, or a second copy of the pipeline is running."
        .formatted(inTarget, inTarget);
  }

  private static void refuse(String mismatch) {
    throw new PipelineException(
        mismatch
            + " Restore the snapshot that matches the target, or set the sink option '"
            + CommitProtocol.ALLOW_REWIND.key()
            + "' to true for one run to go on from here; rows may then be written twice.");
  }
}
