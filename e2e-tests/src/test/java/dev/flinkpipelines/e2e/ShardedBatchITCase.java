package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.BatchSettings;
import dev.flinkpipelines.PipelineEvent;
import dev.flinkpipelines.RunSummary;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Foreach-batch in several shards. */
class ShardedBatchITCase {
  private static final int KEYS = 12 * Feed.LANES;

  @RegisterExtension final Rig rig = new Rig();

  private final Feed feed = new Feed();
  private final Shared<List<Call>> calls = Shared.of(new CopyOnWriteArrayList<>());

  /** All rows of a key come from one lane of the feed, and so in order. */
  public record Entry(long value, String account) {}

  private record Call(String streamId, long id, List<Entry> rows) {}

  private BatchSettings define(BatchHandler<Entry> first) {
    Shared<List<Call>> seen = calls;
    BatchSettings settings =
        rig.define()
            .foreachBatchSink(
                "out",
                Entry.class,
                batch -> {
                  first.handle(batch);
                  List<Entry> rows = new ArrayList<>();
                  batch.forEach(rows::add);
                  assertThat(rows).isNotEmpty().hasSize((int) batch.size());
                  seen.get().add(new Call(batch.streamId(), batch.id(), rows));
                });
    rig.pipeline.appendFlow(
        "rows",
        "out",
        feed.in(rig.env)
            .map(n -> new Entry(n, "account-" + n % KEYS), TypeInformation.of(Entry.class)));
    return settings.every(Duration.ofMillis(20));
  }

  private List<Call> batches() {
    return calls.get().stream().distinct().toList();
  }

  private Stream<Entry> rows() {
    return batches().stream().flatMap(call -> call.rows().stream());
  }

  private Map<String, List<Call>> streams() {
    return batches().stream().collect(groupingBy(Call::streamId));
  }

  /** A repeat with other rows would be a second batch of its id. */
  private void assertWhole(int count) throws IOException {
    assertThat(rows().map(Entry::value).sorted().toList()).isEqualTo(numbers(count));
    streams()
        .values()
        .forEach(
            stream -> assertThat(stream).extracting(Call::id).isEqualTo(numbers(stream.size())));
    assertThat(rig.files("storage/v1/flows/rows/sink"))
        .noneMatch(file -> file.toString().contains("/spill"));
  }

  private void assertEachKeyInOrder() {
    rows()
        .collect(groupingBy(Entry::account))
        .values()
        .forEach(own -> assertThat(own).extracting(Entry::value).isSorted());
  }

  @Test
  void eightShardsWorkAtOnceOnTwoSlotsEachWithItsOwnHandlerAndAnEqualShare() throws Exception {
    Shared<CountDownLatch> all = Shared.of(new CountDownLatch(8));
    var ownStream = new AtomicReference<String>();
    feed.upTo(4800).end();
    define(
            batch -> {
              if (ownStream.compareAndSet(null, batch.streamId())) {
                all.get().countDown();
                all.get().await();
              }
              assertThat(batch.streamId()).isEqualTo(ownStream.get());
            })
        .parallelism(8)
        .maxRows(100)
        .retries(0);

    rig.pipeline.run();

    assertWhole(4800);
    assertThat(streams())
        .hasSize(8)
        .allSatisfy((_, stream) ->
            assertThat(stream.stream().flatMap(call -> call.rows().stream())).hasSize(600));
    assertThat(batches()).allMatch(call -> call.rows().size() <= 100);

    define(_ -> {}).parallelism(8);
    rig.pipeline.run();
    assertThat(calls.get()).as("a flow that has ended does not run again").isEqualTo(batches());
    assertWhole(4800);
  }

  @Test
  void aKeyStaysInItsShardAndEachWriteLandsOnceThroughCrashesAndRescaling() throws Exception {
    var table = new Table(rig.path("table"));
    String path = table.path();
    Shared<Set<String>> failed = Shared.of(ConcurrentHashMap.newKeySet());
    BatchHandler<Entry> writing =
        batch -> {
          batch.writeTo("copy", DeltaSink.path(path).build());
          if (failed.get().add(batch.streamId())) {
            throw new IOException("Each shard fails once after its write");
          }
        };
    int count = 0;
    for (int parallelism : List.of(2, 3, 1)) {
      rig.parallelism = parallelism;
      define(writing).parallelism(4).keyBy(" Account ");
      rig.start();
      rig.checkpoint(feed.upTo(count += 6000));
      rig.crash(feed);
      rig.checkpoint(feed.upTo(count += 6000));
      rig.run.close();
    }
    feed.end();
    define(writing).parallelism(4).keyBy("account");
    rig.pipeline.run();

    assertWhole(count);
    assertEachKeyInOrder();
    assertThat(table.numbers()).isEqualTo(numbers(count));
    assertThat(streams()).hasSize(4);
    assertThat(
            streams().values().stream()
                .flatMap(stream ->
                    stream.stream()
                        .flatMap(call -> call.rows().stream())
                        .map(Entry::account)
                        .distinct()))
        .hasSize(KEYS);
  }

  @ParameterizedTest
  @CsvSource({"1, 5", "5, 2", "3, 1"})
  void theShardsMayChangeWithBatchesPendingAndNoKeyIsOvertaken(int before, int after)
      throws Exception {
    define(_ -> new CountDownLatch(1).await())
        .parallelism(before)
        .keyBy("account")
        .maxRows(500)
        .every(Duration.ofDays(1));
    rig.start();
    rig.checkpoint(feed.upTo(12_000));
    // These are too few to be cut, and stay in the window.
    rig.checkpoint(feed.upTo(12_060));
    rig.run.close();

    rig.parallelism = 3;
    feed.upTo(24_000).end();
    Shared<AtomicBoolean> isFirst = Shared.of(new AtomicBoolean(true));
    define(
            batch -> {
              // One shard lags with its former rows, until the others could have overtaken it.
              if (isFirst.get().getAndSet(false)) {
                Thread.sleep(1500);
              }
            })
        .parallelism(after)
        .keyBy("account");
    rig.pipeline.run();

    assertWhole(24_000);
    assertEachKeyInOrder();
    assertThat(streams()).hasSize(Math.max(before, after));
  }

  @Test
  void aFlowHasEndedOnlyWhenItsSlowestShardHasEvenInALaterRun() throws Exception {
    feed.upTo(600).end();

    Shared<AtomicBoolean> isFirst = Shared.of(new AtomicBoolean(true));
    define(
            _ -> {
              if (isFirst.get().getAndSet(false)) {
                new CountDownLatch(1).await();
              }
            })
        .parallelism(3)
        .every(Duration.ofDays(1));
    rig.start();
    // Both sources, the window, and two of the three tasks that have a shard.
    rig.awaitFinishedTasks(5);
    assertThat(streams()).hasSize(2);
    rig.checkpoint();
    assertThat(rig.run.progress().get("rows").ended()).isFalse();
    rig.run.close();

    for (int run = 0; run < 2; run++) {
      define(_ -> {}).parallelism(3);
      rig.pipeline.run();
      assertWhole(600);
    }
  }

  @Test
  void aCleanStopLeavesNothingWaitingInAnyShard() throws Exception {
    for (int count : List.of(60, 120)) {
      define(_ -> {}).parallelism(3).every(Duration.ofDays(1));
      rig.start();
      feed.upTo(count).awaitRead();
      rig.run.stop();
      assertWhole(count);
    }
    assertThat(calls.get()).isEqualTo(batches());
    assertThat(streams()).hasSize(3);
  }

  @Test
  void aFieldOfADocumentCanBeTheKeyAndMayChangeWithRowsPending() throws Exception {
    defineDocuments(_ -> new CountDownLatch(1).await()).keyBy("n").every(Duration.ofDays(1));
    rig.start();
    rig.checkpoint(feed.upTo(60));
    rig.run.close();
    Shared<Map<Object, Set<String>>> shards = Shared.of(new ConcurrentHashMap<>());
    feed.upTo(260).end();
    defineDocuments(
            batch -> {
              for (Object row : batch) {
                if ((Long) ((Map<?, ?>) row).get("n") >= 60) {
                  shards
                      .get()
                      .computeIfAbsent(
                          ((Map<?, ?>) row).get("user"), _ -> ConcurrentHashMap.newKeySet())
                      .add(batch.streamId());
                }
              }
            })
        .keyBy("user");

    rig.pipeline.run();

    assertThat(shards.get()).hasSize(20).allSatisfy((_, streams) -> assertThat(streams).hasSize(1));
    assertThat(Set.copyOf(shards.get().values())).hasSize(2);
  }

  private BatchSettings defineDocuments(BatchHandler<Object> handler) {
    BatchSettings settings = rig.define().foreachBatchSink("out", Object.class, handler);
    rig.pipeline.appendFlow(
        "rows",
        "out",
        feed.in(rig.env)
            .<Map<String, Object>>map(
                n -> new HashMap<>(Map.of("user", n % 20, "n", n)),
                Types.MAP(Types.STRING, Types.GENERIC(Object.class))));
    return settings.parallelism(2);
  }

  @Test
  void badSettingsAreRefusedBeforeSubmission() {
    define(_ -> {}).parallelism(257).keyBy("acount");
    rig.pipeline.foreachBatchSink("changes", Row.class, _ -> {}).parallelism(2);
    rig.pipeline.updateFlow("mirror", "changes", rig.env.fromData(Row.of(1)));
    rig.pipeline.foreachBatchSink("none", Long.class, _ -> {}).parallelism(0).keyBy();
    rig.pipeline.appendFlow("other", "none", rig.env.fromData(1L));

    assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll(
            "at most 256",
            "Did you mean 'account'?",
            "Name the key with keyBy",
            "'parallelism' must be above zero");
  }

  @Test
  void aFlowOfOneShardCanBeRefreshedWhileTheLastBatchOfItsEndedInputIsPending() throws Exception {
    feed.upTo(60).end();
    Shared<CountDownLatch> called = Shared.of(new CountDownLatch(1));
    define(
            _ -> {
              called.get().countDown();
              new CountDownLatch(1).await();
            })
        .every(Duration.ofDays(1));
    rig.start();
    called.get().await();
    rig.awaitFinishedTasks(3);
    for (int checkpoint = 0; checkpoint < 3; checkpoint++) {
      rig.checkpoint();
    }
    rig.run.close();

    define(_ -> {});
    rig.pipeline.fullRefresh("rows").run();

    assertThat(streams()).hasSize(2);
    assertThat(rows()).hasSize(120);
  }

  @Test
  void theEventLogsSinkHearsOfEveryShardsCommits() throws Exception {
    feed.upTo(600).end();
    define(_ -> {}).parallelism(3).every(Duration.ofDays(1));
    try (var events = new MemorySink<PipelineEvent>()) {
      rig.pipeline.sendEventLogTo("events").createSink("events", events.spec());

      RunSummary summary = rig.pipeline.run();

      assertThat(
              events.rows().stream()
                  .filter(event ->
                      event.eventType().equals("flow_progress") && event.flow().equals("rows"))
                  .mapToLong(PipelineEvent::commits)
                  .sum())
          .isEqualTo(summary.flows().get("rows").commits())
          .isEqualTo(3);
    }
  }

  @Test
  void shardsUpsertIntoOneTableSideBySide() throws Exception {
    var table = new Table(rig.path("table"));
    String path = table.path();
    feed.upTo(40 * KEYS).end();
    define(batch -> batch.writeTo("latest", DeltaSink.path(path).keys("account").build()))
        .parallelism(4)
        .keyBy("account")
        .maxRows(100)
        .retries(0);

    rig.pipeline.run();

    assertThat(table.numbers()).isEqualTo(numbers(40 * KEYS).subList(39 * KEYS, 40 * KEYS));
  }
}
