package dev.flinkpipelines.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.storage.FlowJournal;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.function.RunnableWithException;
import org.junit.jupiter.api.Test;

/**
 * Drives the ledger and the committer through random orders of write, checkpoint, abort, notify,
 * crash and restore, against a target that loses replies and hears from dead attempts.
 */
class CommitStateMachineTest {
  private static final int HISTORIES = 5000;

  @Test
  void everyRowLandsOnceAndInOrder() throws Exception {
    for (long seed = 0; seed < HISTORIES; seed++) {
      var job = new Simulation(seed, true);
      job.run();
      assertThat(job.target.rows)
          .as("seed %d", seed)
          .isEqualTo(LongStream.range(0, job.position).boxed().toList());
    }
  }

  @Test
  void aTargetThatKeepsNoRecordGetsRepeatsButLacksNothing() throws Exception {
    boolean repeated = false;
    for (long seed = 0; seed < HISTORIES / 5; seed++) {
      var job = new Simulation(seed, false);
      job.run();
      assertThat(new TreeSet<>(job.target.rows))
          .as("seed %d", seed)
          .containsExactlyElementsOf(LongStream.range(0, job.position).boxed().toList());
      repeated |= job.target.rows.size() > job.position;
    }
    assertThat(repeated).isTrue();
  }

  @Test
  void anySavepointIsEitherExactOrRefused() throws Exception {
    Set<String> outcomes = new TreeSet<>();
    for (long seed = 0; seed < HISTORIES; seed++) {
      var job = new Simulation(seed, true);
      job.run();
      Checkpoint savepoint = job.taken.get(job.random.nextInt(job.taken.size()));
      try {
        job.restore(savepoint, null);
        job.finish();
        assertThat(job.target.rows)
            .as("seed %d", seed)
            .isEqualTo(LongStream.range(0, job.position).boxed().toList());
        outcomes.add("exact");
      } catch (PipelineException refusal) {
        outcomes.add(
            refusal.getMessage().contains("ahead")
                ? "ahead"
                : refusal.getMessage().contains("forked") ? "forked" : refusal.getMessage());
        int before = job.target.rows.size();
        job.restore(savepoint, "consent");
        job.restore(savepoint, "consent");
        job.write();
        job.finish();
        assertThat(job.target.rows.subList(before, job.target.rows.size()))
            .as("seed %d", seed)
            .doesNotHaveDuplicates()
            .contains(savepoint.position());
      }
    }
    assertThat(outcomes).containsExactly("ahead", "exact", "forked");
  }

  @Test
  void anyDamageToTheStoredLedgerIsNamed() throws Exception {
    var job = new Simulation(1, true);
    job.write();
    byte[] stored = job.checkpoint().ledger();
    for (int index = 0; index < stored.length; index++) {
      byte[] flipped = stored.clone();
      flipped[index] ^= 1;
      for (byte[] damaged : List.of(flipped, Arrays.copyOf(stored, index))) {
        assertThatThrownBy(() -> new LedgerSerializer().deserialize(1, damaged))
            .isInstanceOf(PipelineException.class)
            .hasMessageContaining("damaged");
      }
    }
    assertThatThrownBy(() -> new LedgerSerializer().deserialize(2, stored))
        .hasMessageContaining("version 2");
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Checkpoint(long id, long position, byte[] ledger) {}

  private static final class Simulation {
    final Random random;
    final Target target;
    final List<Checkpoint> taken = new ArrayList<>();
    final Deque<Checkpoint> underway = new ArrayDeque<>();
    final List<EpochCommitter<Long>> deadAttempts = new ArrayList<>();
    Checkpoint completed;
    Ledger ledger;
    EpochCommitter<Long> committer;
    long position;
    long nextCheckpoint = 1;

    Simulation(long seed, boolean records) throws Exception {
      random = new Random(seed);
      target = new Target(records);
      completed =
          new Checkpoint(0, 0, new LedgerSerializer().serialize(Ledger.State.fresh("writer")));
      restore(completed, null);
    }

    void run() throws Exception {
      for (int step = random.nextInt(60); step > 0; step--) {
        switch (random.nextInt(10)) {
          case 0, 1, 2 -> write();
          case 3, 4 -> checkpoint();
          case 5 -> underway.poll();
          case 6, 7 -> complete(random.nextInt(4) > 0);
          case 8 -> commitOrCrash();
          default -> restore(completed, null);
        }
      }
      finish();
    }

    void write() throws IOException {
      ledger.add(Commits.encode(PROTOCOL, position++));
    }

    Checkpoint checkpoint() throws IOException {
      var checkpoint =
          new Checkpoint(
              nextCheckpoint,
              position,
              new LedgerSerializer().serialize(ledger.seal(nextCheckpoint++)));
      underway.add(checkpoint);
      taken.add(checkpoint);
      return checkpoint;
    }

    void complete(boolean notifies) throws Exception {
      if (!underway.isEmpty()) {
        completed = underway.remove();
        if (notifies) {
          committer.release(completed.id());
        }
      }
    }

    void commitOrCrash() throws Exception {
      target.beforeCommit =
          () -> {
            target.beforeCommit = () -> {};
            if (random.nextInt(3) == 0 && !deadAttempts.isEmpty()) {
              deadAttempts.remove(0).commitDue();
            }
            target.losesReply = random.nextInt(4) == 0;
          };
      try {
        committer.commitDue();
      } catch (IOException lostReply) {
        restore(completed, null);
      } catch (PipelineException deadAttemptIsRefused) {
        restore(completed, null);
      }
      target.beforeCommit = () -> {};
      target.losesReply = false;
    }

    void restore(Checkpoint from, String rewindSeed) throws Exception {
      if (committer != null) {
        deadAttempts.add(committer);
      }
      underway.clear();
      position = from.position();
      ledger = new Ledger(new LedgerSerializer().deserialize(1, from.ledger()), random);
      committer = new EpochCommitter<>(ledger, PROTOCOL, target.connect(), (epoch, took) -> {});
      committer.recover(rewindSeed);
      committer.release(FlowJournal.RESTORED);
      if (rewindSeed != null) {
        committer.commitDue();
      }
    }

    void finish() throws Exception {
      committer.release(checkpoint().id());
      committer.commitDue();
      assertThat(ledger.pendingEpochs()).isZero();
    }
  }

  private static final class Target {
    final boolean records;
    final List<Long> rows = new ArrayList<>();
    final Map<String, EpochId> last = new HashMap<>();
    RunnableWithException beforeCommit = () -> {};
    boolean losesReply;

    Target(boolean records) {
      this.records = records;
    }

    EpochTarget<Long> connect() {
      return new EpochTarget<>() {
        int seenVersion;

        @Override
        public TargetState inspect(String writerId, TargetState.Recorded known) {
          seenVersion = rows.size();
          return records
              ? new TargetState.Recorded(last.get(writerId), "")
              : new TargetState.Unrecorded();
        }

        @Override
        public Optional<String> commit(Epoch<Long> epoch) throws Exception {
          beforeCommit.run();
          if (seenVersion != rows.size()) {
            return Optional.empty();
          }
          rows.addAll(epoch.messages());
          last.put(epoch.writerId(), epoch.id());
          if (losesReply) {
            throw new IOException("The reply was lost");
          }
          return Optional.of("");
        }
      };
    }
  }

  private static final CommitProtocol<Long> PROTOCOL = new Numbers();

  private record Numbers() implements CommitProtocol<Long>, SimpleVersionedSerializer<Long> {
    @Override
    public SimpleVersionedSerializer<Long> serializer() {
      return this;
    }

    /** Some epochs that wait go together, and some do not. */
    @Override
    public boolean canMerge(Long earlier, Long later) {
      return earlier / 5 == later / 5;
    }

    @Override
    public long rowsIn(Long message) {
      return 1;
    }

    @Override
    public EpochTarget<Long> openTarget(SinkOptions options, RuntimeContext task) {
      throw new UnsupportedOperationException();
    }

    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(Long row) {
      return ByteBuffer.allocate(8).putLong(row).array();
    }

    @Override
    public Long deserialize(int version, byte[] bytes) {
      return ByteBuffer.wrap(bytes).getLong();
    }
  }
}
