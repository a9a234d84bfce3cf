package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.flinkpipelines.Flow;
import dev.flinkpipelines.PipelineRun;
import dev.flinkpipelines.RowWriter;
import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.custom.AsyncSink;
import dev.flinkpipelines.custom.CustomFormat;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.failure.RetryLaterException;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testing.job.Interceptor;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TransactionState;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a destination that is down, slow or choosy does to its own flow and to the others. */
@Tag("slow")
class OutageITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Feed neighbour = new Feed();
  private final Table table = new Table(rig.path("table"));
  private final Shared<Destination> destination = Shared.of(new Destination());

  private MemorySize asyncBacklog = MemorySize.parse("16 mb");

  private static final class Destination {
    final Set<Long> rows = new ConcurrentSkipListSet<>();
    final AtomicInteger failures = new AtomicInteger();
    volatile boolean isDown = true;

    void take(Iterable<Long> given) throws IOException {
      if (isDown) {
        failures.incrementAndGet();
        throw new IOException("503");
      }
      given.forEach(rows::add);
    }
  }

  private record Rows(List<Long> values) {}

  private static final class Committing extends CustomFormat<Long, Rows> {
    private static final long serialVersionUID = 1L;
    private final Shared<Destination> destination;

    Committing(Shared<Destination> destination) {
      super("committing", Long.class, Rows.class);
      this.destination = destination;
    }

    @Override
    protected MessageWriter<Long, Rows> openWriter(SinkOptions options, int subtask) {
      return new MessageWriter<>() {
        private List<Long> rows = new ArrayList<>();

        @Override
        public void write(Long row) {
          rows.add(unlessSeven(row));
        }

        @Override
        public Rows flush() {
          var message = new Rows(rows);
          rows = new ArrayList<>();
          return message;
        }
      };
    }

    @Override
    protected CustomFormat.Committer<Rows> openCommitter(SinkOptions options) throws IOException {
      destination.get().take(List.of());
      return (messages, _) ->
          destination
              .get()
              .take(messages.stream().flatMap(rows -> rows.values().stream()).toList());
    }
  }

  private static long unlessSeven(long row) {
    if (row == 777) {
      throw new RejectedRowException("HTTP 400");
    }
    return row;
  }

  /** Adds a sink and a flow that are both named after the kind. */
  private Flow<Long> addFlow(String kind, Shared<Destination> to, Feed rows) {
    switch (kind) {
      case "handler" ->
          rig.pipeline
              .foreachBatchSink(kind, Long.class, batch -> to.get().take(batch))
              .every(Duration.ofMillis(20));
      case "custom" -> rig.pipeline.createSink(kind, new SinkSpec(new Committing(to), Map.of()));
      case "foreach" ->
          rig.pipeline.foreachSink(
              kind, Long.class, row -> to.get().take(List.of(unlessSeven(row))));
      default ->
          rig.pipeline.createSink(
              kind,
              AsyncSink.of(
                      Long.class,
                      request -> {
                        request.forEach(OutageITCase::unlessSeven);
                        to.get().take(request);
                        return CompletableFuture.completedFuture(true);
                      })
                  .option("maxBacklog", asyncBacklog.toString())
                  .build());
    }
    return rig.pipeline.appendFlow(kind, kind, rows.in(rig.env));
  }

  private void addNeighbour(SinkSpec sink) {
    rig.pipeline.createSink("neighbour", sink);
    rig.pipeline.appendFlow("neighbour", "neighbour", neighbour.in(rig.env));
  }

  /** Six failures take 16 seconds. */
  @Test
  void destinationsAreWaitedForWithoutARestartWhileANeighbourCommits() throws Exception {
    Map<String, Shared<Destination>> destinations =
        Stream.of("handler", "custom", "async")
            .collect(toMap(kind -> kind, _ -> Shared.of(new Destination())));
    rig.parallelism = 1;
    rig.checkpointEvery(200).define();
    destinations.forEach((kind, to) -> addFlow(kind, to, new Feed().upTo(100)));
    addNeighbour(table.sink().build());
    rig.start();

    var rows = new AtomicLong();
    eventually(() -> {
      neighbour.upTo(rows.incrementAndGet());
      table.awaitNumbers(rows.get());
      assertThat(destinations.values()).allMatch(to -> to.get().failures.get() >= 6);
    });
    destinations.values().forEach(to -> to.get().isDown = false);

    for (String kind : destinations.keySet()) {
      rig.run.awaitCommit(kind, 100, Rig.PATIENCE);
      assertThat(destinations.get(kind).get().rows).containsExactlyElementsOf(numbers(100));
    }
    assertThat(rig.attempts()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"handler", "custom", "async"})
  void aStopDuringAnOutageSaysSoAndTheNextRunDelivers(String kind) throws Exception {
    rig.define();
    addFlow(kind, destination, feed.upTo(100));
    rig.start();
    rig.checkpoint(feed);

    assertThatThrownBy(rig.run::stop).hasStackTraceContaining("the next run delivers them");

    destination.get().isDown = false;
    rig.parallelism = 3;
    rig.define();
    addFlow(kind, destination, feed.upTo(110).end());
    rig.pipeline.run();
    assertThat(destination.get().rows).containsExactlyElementsOf(numbers(110));
  }

  @Test
  void anAsynchronousFlowThatHasEndedKeepsItsRowsAcrossACancelAndHoldsUpNoOne() throws Exception {
    feed.upTo(100).end();
    for (int run = 1; run <= 2; run++) {
      rig.checkpointEvery(100).define();
      addFlow("async", destination, feed);
      addNeighbour(table.sink().build());
      rig.start();
      for (int rows = 3 * run - 2; rows <= 3 * run; rows++) {
        neighbour.upTo(rows);
        table.awaitNumbers(rows);
      }
      assertThat(rig.run.progress().get("async").ended()).isFalse();
      if (run == 1) {
        rig.run.close();
      }
    }

    destination.get().isDown = false;

    eventually(() ->
        assertThat(rig.run.progress().get("async")).isEqualTo(new PipelineRun.Progress(100, true)));
    assertThat(destination.get().rows).containsExactlyElementsOf(numbers(100));
  }

  @Test
  void anAsynchronousFlowIsPausedAtItsBacklogAndTheOthersGoOn() throws Exception {
    rig.parallelism = 1;
    asyncBacklog = MemorySize.parse("100 kb");
    rig.checkpointEvery(100).define();
    addFlow("async", destination, feed.upTo(Long.MAX_VALUE))
        .expectOrDrop("taken", row -> row != 777);
    addNeighbour(table.sink().build());
    rig.start();

    for (int rows = 1; rows <= 4; rows++) {
      neighbour.upTo(rows);
      table.awaitNumbers(rows);
    }

    assertThat(Metrics.sum(rig.job(), "(async)", "numRecordsSend")).isBetween(5_000L, 20_000L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"async", "foreach", "custom"})
  void aRowThatTheFunctionRejectsIsQuarantinedOrFailsTheJob(String kind) throws Exception {
    destination.get().isDown = false;
    feed.upTo(1000).end();
    try (var rejected = new MemorySink<QuarantinedRow>()) {
      rig.define().createSink("rejected", rejected.spec());
      addFlow(kind, destination, feed).quarantineRejects("rejected");
      rig.pipeline.run();

      assertThat(destination.get().rows).hasSize(999).doesNotContain(777L);
      assertThat(rejected.rows())
          .extracting(QuarantinedRow::reason, QuarantinedRow::row)
          .containsExactly(tuple("HTTP 400", "{\"value\":777}"));
    }

    rig.define().storage(rig.path("other"));
    addFlow(kind, destination, feed);
    assertRefused(rig.pipeline::run)
        .hasMessageContainingAll("Flow '" + kind + "'", "HTTP 400", "quarantineRejects");
  }

  @Test
  void aPauseThatASenderAsksForHoldsAllItsRequestsAndCostsNoAttempt() throws Exception {
    Shared<List<Instant>> calls = Shared.of(new CopyOnWriteArrayList<>());
    rig.parallelism = 1;
    rig.write(
        AsyncSink.of(
                Long.class,
                _ -> {
                  calls.get().add(Instant.now());
                  return calls.get().size() == 1
                      ? CompletableFuture.failedFuture(
                          new RetryLaterException(Duration.ofSeconds(2)))
                      : CompletableFuture.completedFuture(true);
                })
            .attempts(1)
            .maxInFlight(1)
            .maxBatchSize(1)
            .build(),
        env -> env.fromData(1L, 2L));

    assertThat(calls.get()).hasSize(3);
    assertThat(calls.get().get(1)).isAfterOrEqualTo(calls.get().getFirst().plusSeconds(2));
  }

  @Test
  void aHandlerThatIsTooSlowForItsTimeoutGetsMoreTime() throws Exception {
    Shared<Destination> to = destination;
    to.get().isDown = false;
    rig.define()
        .foreachBatchSink(
            "out",
            Long.class,
            batch -> {
              Thread.sleep(150);
              to.get().take(batch);
            })
        .timeout(Duration.ofMillis(100));
    rig.pipeline.appendFlow("rows", "out", rig.env.fromData(0L));

    rig.pipeline.run();

    assertThat(to.get().rows).containsExactly(0L);
  }

  private static boolean hasExpired() throws Exception {
    try (Admin admin = Broker.KAFKA.admin()) {
      return admin.listTransactions().all().get().stream()
          .anyMatch(listing ->
              listing.transactionalId().startsWith("test-expiring")
                  && listing.state() == TransactionState.COMPLETE_ABORT);
    }
  }

  /** The other flow's step holds the barrier for longer than a transaction lasts. */
  @Test
  void aCheckpointThatIsHeldUpCostsAnExactlyOnceFlowNoRow() throws Exception {
    String topic = Broker.topic(1);
    Shared<CountDownLatch> reached = Shared.of(new CountDownLatch(1));
    Shared<CountDownLatch> held = Shared.of(new CountDownLatch(1));
    rig.parallelism = 1;
    rig.checkpointEvery(200)
        .define()
        .createSink(
            "out",
            Broker.sink(topic)
                .exactlyOnce()
                .option("kafka.transaction.timeout.ms", "5000")
                .build());
    rig.pipeline.appendFlow("expiring", "out", feed.in(rig.env).map(String::valueOf));
    rig.pipeline.createSink("lake", table.sink().build());
    rig.pipeline.appendFlow(
        "slow",
        "lake",
        neighbour
            .in(rig.env)
            .map(row -> {
              reached.get().countDown();
              held.get().await();
              return row;
            }));
    rig.start();
    rig.awaitRunning();
    neighbour.upTo(1);
    reached.get().await();
    feed.upTo(10);

    eventually(() -> assertThat(rig.attempts() > 0 || hasExpired()).isTrue());
    held.get().countDown();

    feed.end();
    neighbour.end();
    rig.run.awaitTermination();
    eventually(() -> assertThat(Broker.numbers(topic)).isEqualTo(numbers(10)));
  }

  @Test
  void storageThatCannotBeWrittenIsOneClearError() throws Exception {
    Files.createFile(Files.createDirectories(rig.folder.resolve("storage/v1")).resolve("flows"));
    rig.define(table.sink().build(), feed.upTo(1).end()::in);

    assertRefused(rig.pipeline::run)
        .hasMessageContainingAll("Flow 'rows'", "cannot be written", "read-only");
  }

  @ParameterizedTest
  @ValueSource(strings = {"handler", "custom", "async"})
  void aStopReturnsWhileAFlowThatHasEndedWaitsForItsDestination(String kind) throws Exception {
    rig.checkpointEvery(100).define();
    addFlow(kind, destination, feed.upTo(100).end());
    addNeighbour(table.sink().build());
    rig.start();
    for (int rows = 1; rows <= 3; rows++) {
      neighbour.upTo(rows);
      table.awaitNumbers(rows);
    }

    assertThatThrownBy(rig.run::stop).hasMessageContaining("the next run delivers them");

    destination.get().isDown = false;
    rig.define();
    addFlow(kind, destination, feed);
    addNeighbour(table.sink().build());
    neighbour.end();
    rig.pipeline.run();
    assertThat(destination.get().rows).containsExactlyElementsOf(numbers(100));
  }

  @Test
  void aStopWaitsForASenderThatIsOnlySlow() throws Exception {
    Shared<List<Long>> received = Shared.of(new CopyOnWriteArrayList<>());
    rig.define(
        AsyncSink.of(
                Long.class,
                rows ->
                    CompletableFuture.runAsync(
                        () -> received.get().addAll(rows),
                        CompletableFuture.delayedExecutor(5, TimeUnit.SECONDS)))
            .build(),
        feed.upTo(10)::in);
    rig.start();
    eventually(() -> assertThat(Metrics.sum(rig.job(), "(async)", "numRecordsSend")).isEqualTo(10));

    rig.run.stop();

    assertThat(received.get()).containsExactlyInAnyOrderElementsOf(numbers(10));
  }

  @Test
  void aRejectionThatNamesNoRowFailsTheJob() {
    rig.define().foreachSink("out", Long.class, new RejectingAtFlush());
    rig.pipeline.appendFlow("rows", "out", rig.env.fromData(1L));

    assertRefused(rig.pipeline::run).hasMessageContainingAll("Flow 'rows'", "HTTP 400");
  }

  private record RejectingAtFlush() implements RowWriter<Long> {
    @Override
    public void process(Long row) {}

    @Override
    public void flush() {
      throw new RejectedRowException("HTTP 400");
    }
  }

  @Test
  void moreSlowFlowsThanThreadsAllGetTheirTurn() throws Exception {
    int flows = 4 * Math.max(2, Runtime.getRuntime().availableProcessors()) + 1;
    try (var sink = new MemorySink<Long>()) {
      rig.parallelism = 1;
      rig.checkpointEvery(50)
          .define()
          .createSink(
              "out",
              Interceptor.wrap(
                  sink.spec(),
                  commit -> {
                    Thread.sleep(500);
                    return commit.call();
                  }));
      DataStream<Long> rows = rig.pipeline.view("rows", feed.in(rig.env));
      IntStream.range(0, flows).forEach(flow -> rig.pipeline.appendFlow("f" + flow, "out", rows));
      rig.start();

      var fed = new AtomicLong();
      eventually(() -> {
        feed.upTo(fed.incrementAndGet());
        assertThat(rig.run.progress().values()).allMatch(flow -> flow.rowsCommitted() > 0);
      });
    }
  }

  @Test
  void aShortPauseDoesNotCutALongerOneShort() throws Exception {
    Shared<List<Instant>> calls = Shared.of(new CopyOnWriteArrayList<>());
    Shared<CompletableFuture<Void>> bothAreOpen = Shared.of(new CompletableFuture<>());
    rig.parallelism = 1;
    rig.write(
        AsyncSink.of(
                Long.class,
                _ -> {
                  calls.get().add(Instant.now());
                  return switch (calls.get().size()) {
                    case 1 -> bothAreOpen.get();
                    case 2 -> {
                      bothAreOpen
                          .get()
                          .completeExceptionally(new RetryLaterException(Duration.ofSeconds(2)));
                      yield CompletableFuture.failedFuture(
                          new RetryLaterException(Duration.ofMillis(1)));
                    }
                    default -> CompletableFuture.completedFuture(true);
                  };
                })
            .maxBatchSize(1)
            .build(),
        env -> env.fromData(1L, 2L));

    assertThat(calls.get().get(2)).isAfterOrEqualTo(calls.get().get(1).plusSeconds(2));
  }
}
