package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.testing.job.Interceptor;
import dev.flinkpipelines.testkit.MemorySink;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Full refreshes of a pipeline with two independent flows. */
class RefreshITCase {
  @RegisterExtension final Rig rig = new Rig();
  @AutoClose private final MemorySink<Long> first = new MemorySink<>();
  @AutoClose private final MemorySink<Long> second = new MemorySink<>();
  private final Feed firstFeed = new Feed().upTo(10);
  private final Feed secondFeed = new Feed().upTo(10);
  private final Queue<Interceptor.Hook> hooks = new ConcurrentLinkedQueue<>();

  private Pipeline define() {
    rig.define().createSink("first", Hooks.wrap(first.spec(), hooks));
    rig.pipeline.createSink("second", second.spec());
    rig.pipeline.appendFlow("a", "first", firstFeed.in(rig.env));
    rig.pipeline.appendFlow("b", "second", secondFeed.in(rig.env));
    return rig.pipeline;
  }

  private void runAndStop() throws Exception {
    rig.start();
    rig.checkpoint(firstFeed, secondFeed);
    rig.run.stop();
  }

  private static List<Long> times(int copies, int rows) {
    return Collections.nCopies(copies, numbers(rows)).stream().flatMap(List::stream).toList();
  }

  private void assertCopies(int ofFirst, int ofSecond) {
    assertThat(first.rows()).containsExactlyInAnyOrderElementsOf(times(ofFirst, 10));
    assertThat(second.rows()).containsExactlyInAnyOrderElementsOf(times(ofSecond, 10));
  }

  @Test
  void aRefreshReadsOneFlowAgainAndLeavesTheOther() throws Exception {
    define();
    runAndStop();
    define().fullRefresh("a");
    runAndStop();
    define();
    runAndStop();
    assertCopies(2, 1);
    define().fullRefreshAll();
    runAndStop();
    assertCopies(3, 2);
  }

  @Test
  void aPendingCommitStillLandsAfterARefresh() throws Exception {
    hooks.add(commit -> {
      new CountDownLatch(1).await();
      return commit.call();
    });
    define();
    rig.start();
    rig.checkpoint(firstFeed, secondFeed);
    eventually(() -> assertThat(hooks).isEmpty());
    rig.run.close();
    assertThat(first.rows()).isEmpty();
    define().fullRefresh("a");
    runAndStop();
    assertCopies(2, 1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFinishedFlowBesideALiveOneStaysFinishedUntilItIsRefreshed(boolean runsBetween)
      throws Exception {
    firstFeed.end();
    define();
    rig.start();
    eventually(() ->
        assertThat(Metrics.sum(rig.job(), "a to first (commit)", "numRecordsIn")).isEqualTo(2));
    rig.checkpoint(secondFeed);
    rig.awaitFinishedTasks(3);
    rig.run.stop();
    if (runsBetween) {
      define();
      runAndStop();
      assertCopies(1, 1);
    }
    define().fullRefresh("a");
    secondFeed.end();
    rig.pipeline.run();
    assertCopies(2, 1);
  }

  @Test
  void aRequestLeftInTheSettingsIsAppliedOnce() throws Exception {
    define();
    runAndStop();
    rig.set("flink-pipelines.full-refresh.names", " a ")
        .set("flink-pipelines.full-refresh.id", "ticket/1");
    define();
    rig.start();
    rig.awaitRunning();
    rig.run.close();
    for (int restart = 0; restart < 2; restart++) {
      define();
      runAndStop();
      assertCopies(2, 1);
    }
    rig.set("flink-pipelines.full-refresh.id", "ticket/2");
    define();
    runAndStop();
    assertCopies(3, 1);
  }

  @Test
  void aRefreshFromAnUnalignedCheckpointDropsTheRowsInFlight() throws Exception {
    rig.set("execution.checkpointing.unaligned.enabled", "true");
    Shared<AtomicBoolean> slow = Shared.of(new AtomicBoolean(true));
    Shared<Queue<String>> seen = Shared.of(new ConcurrentLinkedQueue<>());
    Runnable define =
        () -> {
          rig.define()
              .foreachSink(
                  "out",
                  String.class,
                  row -> {
                    seen.get().add(row);
                    java.util.concurrent.locks.LockSupport.parkNanos(
                        slow.get().get() ? 2_000_000 : 0);
                  });
          rig.pipeline.appendFlow(
              "rows",
              "out",
              rig.env.fromSequence(0, 4999).map(number -> number + "-".repeat(1000)).rebalance());
        };
    define.run();
    rig.start();
    eventually(() -> assertThat(seen.get().size()).isGreaterThan(100));
    rig.checkpoint();
    rig.run.close();

    slow.get().set(false);
    seen.get().clear();
    define.run();
    rig.pipeline.fullRefresh("rows").run();
    assertThat(seen.get().stream().map(row -> Long.valueOf(row.replace("-", ""))).sorted())
        .isEqualTo(numbers(5000));
  }
}
