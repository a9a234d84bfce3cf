package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.BatchSettings;
import dev.flinkpipelines.MicroBatch;
import dev.flinkpipelines.PipelineRun;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.LongStream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ForeachBatchITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Shared<List<Call>> calls = Shared.of(new CopyOnWriteArrayList<>());

  private record Call(String streamId, long id, List<Long> rows) {}

  private static BatchHandler<Long> recording(Shared<List<Call>> calls, BatchHandler<Long> then) {
    return batch -> {
      List<Long> rows = new ArrayList<>();
      batch.forEach(rows::add);
      assertThat(batch)
          .as("a second pass")
          .containsExactlyElementsOf(rows)
          .hasSize((int) batch.size());
      calls.get().add(new Call(batch.streamId(), batch.id(), rows));
      then.handle(batch);
    };
  }

  private BatchSettings define(BatchHandler<Long> then) {
    BatchSettings settings =
        rig.define().foreachBatchSink("out", Long.class, recording(calls, then));
    rig.pipeline.appendFlow("rows", "out", feed.in(rig.env));
    return settings.every(Duration.ofMillis(20));
  }

  private List<Long> rows() {
    return calls.get().stream().distinct().flatMap(call -> call.rows().stream()).sorted().toList();
  }

  private void checkpointUntil(int rows) {
    feed.upTo(rows);
    eventually(() -> {
      rig.checkpoint(feed);
      assertThat(rows()).isEqualTo(numbers(rows));
    });
  }

  private List<Path> spills() throws IOException {
    return rig.files("storage/v1/flows/rows/sink/spill");
  }

  @ParameterizedTest
  @ValueSource(longs = {7, 5000, 1_000_000})
  void batchesAreBoundedNumberedAndInOrderAndLeaveNoFiles(long maxRows) throws Exception {
    int count = maxRows < 100 ? 2000 : 60_000;
    feed.upTo(count).end();
    define(batch -> {}).maxRows(maxRows).every(Duration.ofDays(1));
    rig.pipeline.run();

    assertThat(rows()).isEqualTo(numbers(count));
    assertThat(calls.get()).extracting(Call::id).isEqualTo(numbers(calls.get().size()));
    assertThat(calls.get())
        .allSatisfy(call -> assertThat(call.rows().size()).isBetween(1, (int) maxRows));
    assertThat(
            calls.get().stream().flatMap(call -> call.rows().stream()).filter(row -> row % 2 == 0))
        .as("one subtask's rows")
        .isSorted();
    assertThat(spills()).isEmpty();
  }

  @Test
  void aFewRowsAreDeliveredOnAnIdleStreamAlsoAcrossACrash() throws Exception {
    define(batch -> {}).maxRows(100).every(Duration.ofSeconds(1));
    rig.start();
    rig.checkpoint(feed.upTo(3));
    rig.crash(feed);
    checkpointUntil(3);
  }

  @Test
  void aBoundedRunDeliversItsLastRowsBesideAnIdleSource() throws Exception {
    rig.checkpointEvery(50)
        .define()
        .foreachBatchSink("out", Long.class, recording(calls, batch -> {}))
        .maxRows(100)
        .every(Duration.ofDays(1));
    rig.pipeline.appendFlow("rows", "out", feed.upTo(3).end().in(rig.env));
    rig.pipeline.appendFlow("idle", "out", new Feed().in(rig.env));
    rig.start().awaitCommit("rows", 3, Rig.PATIENCE);
    assertThat(rows()).isEqualTo(numbers(3));
  }

  @Test
  void whenTheSecondOutputThrowsTheRetryHasTheSameRowsAndDeltaGetsThemOnce() throws Exception {
    var table = new Table(rig.path("table"));
    String path = table.path();
    Shared<List<Call>> seen = calls;
    feed.upTo(100).end();
    define(batch -> {
      batch.filter(row -> row < 50).writeTo("good", "delta", Map.of("path", path));
      if (seen.get().size() == 1) {
        throw new IOException("The second output is down");
      }
    });
    rig.pipeline.run();
    assertThat(calls.get().get(1)).isEqualTo(calls.get().get(0));
    assertThat(table.numbers()).isEqualTo(numbers(50));
  }

  @Test
  void aCrashAfterTheHandlerReplaysARecognisableBatchAtAnotherParallelism() throws Exception {
    define(batch -> new CountDownLatch(1).await()).maxRows(20_000);
    rig.start();
    feed.upTo(50_000);
    eventually(() -> {
      rig.checkpoint(feed);
      assertThat(calls.get()).isNotEmpty();
    });
    feed.upTo(90_000).awaitRead();
    rig.run.close();

    rig.parallelism = 3;
    feed.end();
    define(batch -> {}).maxRows(777);
    rig.pipeline.run();
    assertThat(calls.get().get(1)).isEqualTo(calls.get().get(0));
    assertThat(rows()).isEqualTo(numbers(90_000));
    assertThat(spills()).isEmpty();
  }

  @Test
  void aCleanStopRepeatsNothingAndARefreshStartsANewStream() throws Exception {
    for (int rows : List.of(5, 10)) {
      define(batch -> {}).every(Duration.ofDays(1));
      rig.start();
      feed.upTo(rows).awaitRead();
      rig.run.stop();
      assertThat(rows()).as("a stop leaves no row waiting").isEqualTo(numbers(rows));
    }
    assertThat(calls.get()).extracting(Call::id).isEqualTo(numbers(calls.get().size()));
    String stream = calls.get().get(0).streamId();
    assertThat(calls.get()).extracting(Call::streamId).containsOnly(stream);

    calls.get().clear();
    feed.end();
    define(batch -> {});
    rig.pipeline.fullRefresh("rows").run();
    assertThat(calls.get().get(0).id()).isZero();
    assertThat(calls.get()).extracting(Call::streamId).doesNotContain(stream);
  }

  @Test
  void anOlderSavepointIsRefusedAndTheOverrideChangesTheStreamId() throws Exception {
    define(batch -> {});
    rig.start();
    String savepoint = rig.savepoint(feed.upTo(20_000));
    checkpointUntil(20_000);
    checkpointUntil(20_010);
    rig.run.stop();
    String stream = calls.get().get(0).streamId();
    calls.get().clear();

    feed.end();
    rig.restoring(savepoint);
    define(batch -> {});
    assertRefused(rig.pipeline::run).hasMessageContaining("ahead");
    rig.restoring(savepoint);
    define(batch -> {}).allowRewind();
    rig.pipeline.run();
    assertThat(rows()).contains(20_000L, 20_009L);
    assertThat(calls.get()).extracting(Call::streamId).doesNotContain(stream);
  }

  @Test
  void aHandlerThatKeepsThrowingIsReopenedAndThenFailsTheJobWithItsOwnException() {
    Shared<List<String>> events = Shared.of(new CopyOnWriteArrayList<>());
    rig.define().foreachBatchSink("out", Long.class, new Failing(events)).retries(1);
    rig.pipeline.appendFlow("rows", "out", rig.env.fromData(1L));
    assertRefused(rig.pipeline::run)
        .hasMessageContainingAll("Flow 'rows'", "sink 'out'", "batch 0, 2 times")
        .cause()
        .isInstanceOf(java.sql.SQLException.class);
    assertThat(events.get()).containsExactly("open", "handle", "close", "open", "handle", "close");
  }

  private record Failing(Shared<List<String>> events) implements BatchHandler<Long> {
    @Override
    public void open() {
      events.get().add("open");
    }

    @Override
    public void close() {
      events.get().add("close");
    }

    @Override
    public void handle(MicroBatch<Long> batch) throws java.sql.SQLException {
      events.get().add("handle");
      throw new java.sql.SQLException("No");
    }
  }

  @Test
  void aHandlerThatHangsTimesOut() {
    feed.upTo(1).end();
    define(batch -> new CountDownLatch(1).await()).timeout(Duration.ofMillis(200)).retries(0);
    assertRefused(rig.pipeline::run)
        .hasMessageContaining("did not return from batch 0 within 200 ms");
  }

  @Test
  void aWritesNameMayBeUsedOnceInABatch() {
    String path = rig.path("table");
    feed.upTo(1).end();
    define(batch -> {
      batch.writeTo("copy", DeltaSink.path(path).build());
      batch.writeTo("copy", DeltaSink.path(path).build());
    });
    assertRefused(rig.pipeline::run).hasMessageContaining("two writes named 'copy'");
  }

  @Test
  void filesSpilledAfterAFailoverAreNotTakenForOrphans() throws Exception {
    rig.parallelism = 1;
    rig.define()
        .foreachBatchSink("out", Long.class, recording(calls, batch -> {}))
        .every(Duration.ofMillis(20));
    // The shuffle leaves the sink's first operator in a task that has no other state.
    rig.pipeline.appendFlow(
        "rows",
        "out",
        feed.in(rig.env)
            .rebalance()
            .map(row -> LongStream.range(0, 5000).map(i -> row * 5000 + i).toArray())
            .flatMap(
                (long[] rows, Collector<Long> out) -> Arrays.stream(rows).forEach(out::collect),
                Types.LONG));
    rig.start();
    rig.checkpoint(feed);
    rig.checkpoint(feed);
    rig.crash(feed);
    feed.upTo(1);
    // A name holds the last checkpoint before its file, and the sweep goes by that.
    eventually(() ->
        assertThat(spills()).isNotEmpty().allMatch(file -> file.toString().matches(".*_0+2_.*")));
  }

  @Test
  void aDamagedSpillFileIsNamed() throws Exception {
    define(batch -> {}).every(Duration.ofDays(1));
    rig.start();
    rig.checkpoint(feed.upTo(20_000));
    rig.run.close();
    Path spill = spills().get(0);
    Files.write(spill, new byte[] {1, 2, 3}, StandardOpenOption.WRITE);

    feed.end();
    define(batch -> {});
    assertRefused(rig.pipeline::run).hasMessageContainingAll("damaged", spill.toString());
  }

  @Test
  void aHealthyFlowKeepsCommittingBesideAStalledHandlerWhoseFlowIsPaused() throws Exception {
    Shared<CountDownLatch> stall = Shared.of(new CountDownLatch(1));
    var healthyFeed = new Feed();
    try (var healthy = new MemorySink<Long>()) {
      rig.checkpointEvery(50);
      define(batch -> stall.get().await()).maxBacklog(MemorySize.parse("1 mb"));
      rig.pipeline.createSink("healthy", healthy.spec());
      rig.pipeline.appendFlow("healthy", "healthy", healthyFeed.in(rig.env));
      rig.start();
      feed.upTo(100);
      eventually(() -> assertThat(calls.get()).isNotEmpty());
      for (int rows = 10; rows <= 50; rows += 10) {
        healthyFeed.upTo(rows);
        healthy.awaitRows(rows, Rig.PATIENCE);
      }

      feed.upTo(Long.MAX_VALUE);
      eventually(() -> {
        long before = Metrics.sum(rig.job(), "(pack)", "numRecordsIn");
        for (int checkpoint = 0; checkpoint < 2; checkpoint++) {
          int rows = healthy.rows().size() + 1;
          healthyFeed.upTo(rows);
          healthy.awaitRows(rows, Rig.PATIENCE);
        }
        assertThat(Metrics.sum(rig.job(), "(pack)", "numRecordsIn") - before).isLessThan(100);
      });
      long paused = Metrics.sum(rig.job(), "(pack)", "numRecordsIn");

      feed.upTo(paused * 2);
      stall.get().countDown();
      rig.run.awaitCommit("rows", paused * 2, Rig.PATIENCE);
    }
  }

  @Test
  void aBackfillThatWaitsForItsHandlerDoesNotHoldUpTheOtherFlows() throws Exception {
    Shared<CountDownLatch> stall = Shared.of(new CountDownLatch(1));
    var healthyFeed = new Feed();
    try (var healthy = new MemorySink<Long>()) {
      feed.upTo(10).end();
      rig.checkpointEvery(50);
      define(batch -> stall.get().await());
      rig.pipeline.createSink("healthy", healthy.spec());
      rig.pipeline.appendFlow("healthy", "healthy", healthyFeed.in(rig.env));
      rig.start();
      rig.awaitFinishedTasks(3);
      for (int rows = 10; rows <= 50; rows += 10) {
        healthyFeed.upTo(rows);
        healthy.awaitRows(rows, Rig.PATIENCE);
      }
      stall.get().countDown();
      eventually(() ->
          assertThat(rig.run.progress().get("rows")).isEqualTo(new PipelineRun.Progress(10, true)));
    }
  }

  @Test
  void aFailureThatCannotBeSerializedStillEndsTheJob() {
    feed.upTo(1).end();
    define(
            batch -> {
              throw new Unserializable();
            })
        .retries(0);
    assertRefused(rig.pipeline::run).hasMessageContaining("Unserializable");
  }

  private static final class Unserializable extends Exception {
    @SuppressWarnings("unused")
    private final Object connection = new Object();
  }

  @Test
  void aHandlerOfAnotherTypeOrOneThatCannotTravelIsRefusedBeforeSubmission() {
    var connection = new Object();
    rig.define()
        .foreachBatchSink("out", String.class, batch -> assertThat(connection).isNotNull())
        .maxRows(0);
    rig.pipeline.appendFlow("rows", "out", feed.in(rig.env));
    assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll(
            "takes java.lang.String, but the flow's elements are java.lang.Long",
            "cannot travel",
            "'maxRows' must be above zero");
  }
}
