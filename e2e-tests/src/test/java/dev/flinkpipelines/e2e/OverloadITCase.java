package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.kafka.KafkaSink;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testing.job.Interceptor;
import dev.flinkpipelines.testing.local.LocalKafka;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Commits that are slower than checkpoints, and many flows in one job. */
@Tag("slow")
class OverloadITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Table table = new Table(rig.path("table"));
  private final Shared<CountDownLatch> slow = Shared.of(new CountDownLatch(1));

  private SinkSpec held(DeltaSink sink) {
    Shared<CountDownLatch> latch = slow;
    return Interceptor.wrap(
        sink.build(),
        commit -> {
          latch.get().await();
          return commit.call();
        });
  }

  @Test
  void upsertsThatWaitAreCommittedTogetherAndInOrder() throws Exception {
    rig.define(
        held(table.sink().keys("id").autoCompact(false)),
        env -> feed.in(env).map(n -> new SharedTableITCase.Versioned(n % 12, n)));
    rig.start();
    for (int rows = 10; rows <= 80; rows += 10) {
      rig.checkpoint(feed.upTo(rows));
    }

    slow.get().countDown();

    rig.run.awaitCommit("rows", 80, Rig.PATIENCE);
    assertThat(table.numbers()).isEqualTo(numbers(80).subList(68, 80));
    assertThat(table.actions("txn")).hasSizeLessThanOrEqualTo(3);
    rig.crash(feed);
    rig.commit(feed, 90);
    assertThat(table.numbers()).isEqualTo(numbers(90).subList(78, 90));
  }

  @Test
  void aFlowWhoseCommitsLagIsSlowedAndStillStops() throws Exception {
    rig.parallelism = 1;
    rig.checkpointEvery(200)
        .define(
            held(table.sink()),
            env -> feed.upTo(Long.MAX_VALUE).in(env).filter(n -> n % 10_000 == 0));
    rig.start();

    eventually(() -> {
      long rows = Metrics.sum(rig.job(), "(write)", "numRecordsSend");
      long epochs = Metrics.sum(rig.job(), "(commit)", "pendingEpochs");
      eventually(() ->
          assertThat(Metrics.sum(rig.job(), "(commit)", "pendingEpochs"))
              .isGreaterThan(epochs + 1));
      assertThat(Metrics.sum(rig.job(), "(commit)", "oldestPendingEpochMillis"))
          .isGreaterThan(10_000);
      assertThat(Metrics.sum(rig.job(), "(write)", "numRecordsSend") - rows)
          .as("a row for each checkpoint")
          .isLessThan(5);
    });
    slow.get().countDown();
    rig.run.stop();

    List<Long> rows = table.numbers();
    assertThat(rows).isEqualTo(numbers(rows.size()).stream().map(n -> n * 10_000).toList());
  }

  @Test
  void fiftyFlowsIntoOneTableLoseNoRaceAndShareTheirThreads() throws Exception {
    Shared<AtomicInteger> lost = Shared.of(new AtomicInteger());
    Shared<Set<Thread>> helpers = Shared.of(ConcurrentHashMap.newKeySet());
    rig.parallelism = 1;
    rig.define()
        .createSink(
            "out",
            Interceptor.wrap(
                table.sink().keys("value").autoCompact(false).build(),
                commit -> {
                  Optional<String> receipt = commit.call();
                  lost.get().addAndGet(receipt.isEmpty() ? 1 : 0);
                  Set<Thread> now =
                      Thread.getAllStackTraces().keySet().stream()
                          .filter(thread ->
                              thread
                                  .getName()
                                  .matches("(pipelines|parquet|commit|record|delta)-.*"))
                          .collect(toSet());
                  if (now.size() > helpers.get().size()) {
                    helpers.get().retainAll(now);
                    helpers.get().addAll(now);
                  }
                  return receipt;
                }));
    DataStream<Long> numbers = rig.pipeline.view("numbers", feed.in(rig.env));
    for (long flow : numbers(50)) {
      rig.pipeline.appendFlow("flow" + flow, "out", numbers.filter(n -> n % 50 == flow));
    }
    rig.start();

    for (int rows = 100; rows <= 200; rows += 100) {
      rig.checkpoint(feed.upTo(rows));
      for (long flow : numbers(50)) {
        rig.run.awaitCommit("flow" + flow, rows / 50, Rig.PATIENCE);
      }
    }

    assertThat(table.numbers()).isEqualTo(numbers(200));
    assertThat(lost.get()).hasValue(0);
    assertThat(helpers.get())
        .hasSizeLessThanOrEqualTo(16 * Math.max(2, Runtime.getRuntime().availableProcessors()));
  }

  @Test
  @Tag("long")
  void aTopicThatTheBrokerCreatesOnDemandTakesEachRowOnce() throws Exception {
    try (var broker =
        new LocalKafka(
            rig.folder.resolve("kafka"), Broker.port(), Map.of("num.partitions", "200"))) {
      rig.set("restart-strategy.type", "none")
          .write(
              KafkaSink.servers(broker.servers())
                  .topic("new")
                  .json()
                  .keyColumns("value")
                  .option("kafka.delivery.timeout.ms", "40000")
                  .build(),
              env -> env.fromSequence(0, 399_999));

      var records = new AtomicLong();
      broker.read("new", _ -> records.incrementAndGet());
      assertThat(records).hasValue(400_000);
    }
  }
}
