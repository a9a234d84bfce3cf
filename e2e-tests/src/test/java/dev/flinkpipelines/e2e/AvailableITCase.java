package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceBuilder;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.util.function.ThrowingRunnable;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Triggered runs: where each kind of source ends, and how the next run goes on. */
class AvailableITCase {
  @RegisterExtension final Rig rig = new Rig();

  private final Table out = new Table(rig.path("out"));

  public record Plain(long value) {}

  private Pipeline from(Source<String, ?, ?> source) {
    rig.define(out.sink().build(), _ -> rig.numbersFrom(source));
    return rig.pipeline;
  }

  private static KafkaSourceBuilder<String> kafka(String topic) {
    return KafkaSource.<String>builder()
        .setBootstrapServers(Broker.KAFKA.servers())
        .setTopics(topic)
        .setProperty("isolation.level", "read_committed")
        .setValueOnlyDeserializer(new SimpleStringSchema());
  }

  private static KafkaProducer<String, String> producer() {
    var producer =
        new KafkaProducer<>(
            Map.<String, Object>of(
                "bootstrap.servers",
                Broker.KAFKA.servers(),
                "transactional.id",
                UUID.randomUUID().toString()),
            new StringSerializer(),
            new StringSerializer());
    producer.initTransactions();
    return producer;
  }

  /** Sends numbers in a transaction that stays open. */
  private static void begin(
      KafkaProducer<String, String> producer, String topic, int partition, long from, long to)
      throws Exception {
    producer.beginTransaction();
    for (long value = from; value < to; value++) {
      producer.send(new ProducerRecord<>(topic, partition, null, Long.toString(value))).get();
    }
  }

  /** Waits until the transaction's marker is in the partition, which follows the commit's reply. */
  private static void commit(KafkaProducer<String, String> producer, String topic, long rows) {
    producer.commitTransaction();
    Rig.eventually(() -> assertThat(Broker.numbers(topic)).isEqualTo(numbers(rows)));
  }

  @Test
  void aTransactionalTopicIsReadUpToItsOpenTransaction() throws Exception {
    String topic = Broker.topic(3);
    try (var producer = producer();
        Admin admin = Broker.KAFKA.admin()) {
      from(kafka(topic).build()).runAvailable();
      begin(producer, topic, 0, 0, 10);
      commit(producer, topic, 10);
      begin(producer, topic, 1, 90, 99);
      producer.abortTransaction();
      begin(producer, topic, 0, 10, 20);
      from(kafka(topic).build()).runAvailable();
      assertThat(out.numbers()).isEqualTo(numbers(10));

      commit(producer, topic, 20);
      rig.checkpointEvery(100);
      from(kafka(topic).build());
      rig.start();
      out.awaitNumbers(20);
      rig.run.stop();

      admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(4))).all().get();
      try (var later = producer()) {
        begin(later, topic, 3, 20, 30);
        commit(later, topic, 30);
      }
      rig.parallelism = 3;
      from(kafka(topic).build()).runAvailable();
      assertThat(out.numbers()).isEqualTo(numbers(30));
    }
  }

  @Test
  void aKafkaSourceThatIsBoundedAtTheLatestGoesOnEachNight() throws Exception {
    String topic = Broker.topic(2);
    try (var producer = producer()) {
      for (int night = 1; night <= 3; night++) {
        begin(producer, topic, night % 2, night * 5L - 5, night * 5L);
        commit(producer, topic, night * 5L);
        from(kafka(topic).setBounded(OffsetsInitializer.latest()).build());
        ThrowingRunnable<Exception> run =
            night == 2 ? rig.pipeline::run : rig.pipeline::runAvailable;
        run.run();
        assertThat(out.numbers()).isEqualTo(numbers(night * 5L));
      }
    }
  }

  @Test
  void aPositionThatKafkaNoLongerHasOrThatRunHasForgottenIsRefused() throws Exception {
    String topic = Broker.topic(1);
    try (var producer = producer()) {
      begin(producer, topic, 0, 0, 5);
      commit(producer, topic, 5);
    }
    var beyond = OffsetsInitializer.offsets(Map.of(new TopicPartition(topic, 0), 100L));
    assertRefused(from(kafka(topic).setStartingOffsets(beyond).build())::runAvailable)
        .hasMessageContaining("but was to be read from 100");

    KafkaSource<String> stopping = kafka(topic).setUnbounded(OffsetsInitializer.latest()).build();
    rig.checkpointEvery(100);
    from(stopping);
    rig.start();
    out.awaitNumbers(5);
    rig.run.stop();
    assertRefused(from(stopping)::runAvailable).hasMessageContaining("does not keep the positions");
  }

  @Test
  void filesAreReadOnceWhicheverWayTheyAreRun() throws Exception {
    Files.createDirectory(rig.folder.resolve("in"));
    from(rig.fileSource().build()).runAvailable();
    rig.addFile(0, 10);
    from(rig.fileSource().build()).runAvailable();
    rig.addFile(10, 20);
    from(rig.fileSource().build()).run();
    assertThat(out.numbers()).isEqualTo(numbers(20));

    rig.addFile(20, 30);
    rig.checkpointEvery(100);
    from(rig.fileSource().monitorContinuously(Duration.ofMillis(50)).build());
    rig.start();
    out.awaitNumbers(30);
    rig.run.stop();
    rig.addFile(30, 40);
    from(rig.fileSource().monitorContinuously(Duration.ofDays(1)).build()).runAvailable();
    assertThat(out.numbers()).isEqualTo(numbers(40));
  }

  @Test
  void aDeltaSourceEndsAtTheLatestVersion() throws Exception {
    var input = new Table(rig.path("input"));
    for (long night = 1; night <= 2; night++) {
      long first = night * 5L - 5;
      rig.write(input.sink().build(), env -> env.fromSequence(first, first + 4));
      rig.define(
          out.sink().build(),
          env ->
              env.fromSource(
                  DeltaSource.of(input.options(), Plain.class),
                  WatermarkStrategy.noWatermarks(),
                  "input"));
      rig.pipeline.runAvailable();
      assertThat(out.numbers()).isEqualTo(numbers(night * 5L));
    }
  }

  @Test
  void aRunIsWholeThroughFailoversInEveryLayer() throws Exception {
    // Long enough for a checkpoint to be asked for while the tasks are down.
    rig.set("restart-strategy.fixed-delay.delay", "300 ms");
    rig.set("restart-strategy.fixed-delay.attempts", "20");
    Shared<Set<String>> crashed = Shared.of(ConcurrentHashMap.newKeySet());
    for (int file = 0; file < 6; file++) {
      rig.addFile(file * 100L, file * 100L + 100);
    }
    Pipeline pipeline = rig.defineWithTables();
    pipeline.streamingTable("bronze");
    pipeline.streamingTable("silver");
    pipeline.createSink("out", out.sink().build());
    Map<String, DataStream<Long>> inputs =
        Map.of(
            "bronze",
                rig.numbersFrom(rig.fileSource().build()).union(rig.env.fromSequence(600, 699)),
            "silver", pipeline.readStream("bronze", Long.class),
            "out", pipeline.readStream("silver", Long.class));
    inputs.forEach((target, rows) ->
        pipeline.appendFlow(
            target,
            target,
            rows.filter(value -> {
              if (value % 333 == 0 && crashed.get().add(target + value)) {
                throw new IOException("Crashed on purpose");
              }
              return true;
            })));
    pipeline.runAvailable();
    assertThat(crashed.get()).hasSize(9);
    assertThat(out.numbers()).isEqualTo(numbers(700));
  }

  @Test
  void windowsThatTheWatermarkHasPassedCloseAndOthersWait() throws Exception {
    rig.parallelism = 1;
    for (int night = 0; night < 2; night++) {
      rig.addFile(night * 25L, night * 25L + 25);
      Pipeline pipeline = rig.defineWithTables();
      pipeline.streamingTable("bronze");
      pipeline.appendFlow("ingest", "bronze", rig.numbersFrom(rig.fileSource().build()));
      pipeline.createSink("out", out.sink().build());
      pipeline.appendFlow(
          "sums",
          "out",
          pipeline
              .readStream(
                  "bronze",
                  Long.class,
                  WatermarkStrategy.<Long>forMonotonousTimestamps()
                      .withTimestampAssigner((value, _) -> value))
              .windowAll(TumblingEventTimeWindows.of(Duration.ofMillis(10)))
              .reduce(Long::sum));
      pipeline.runAvailable();
      assertThat(out.numbers()).isEqualTo(List.of(45L, 145L, 245L, 345L).subList(0, 2 + 2 * night));
    }
  }

  @Test
  void aSourceWithoutAKnownEndIsRefusedByName() {
    rig.define(out.sink().build(), new Feed()::in);
    assertRefused(rig.pipeline::runAvailable)
        .hasMessageContaining("cannot tell where source 'feed' of flow 'rows' ends");
  }

  @Test
  void aListingErrorFailsTheRun() {
    assertRefused(
            from(rig.fileSource().monitorContinuously(Duration.ofDays(1)).build())::runAvailable)
        .hasMessageContainingAll("Cannot list the files", rig.path("in"));
    assertRefused(from(kafka("absent").build())::runAvailable)
        .hasMessageContaining("Cannot list the partitions");
  }

  @Test
  void aFlowThatHasFinishedNeverSilentlyDoesNothing() throws Exception {
    rig.addFile(0, 10);
    from(rig.fileSource().build()).run();
    String refusal = "Flow 'rows' read its input to the end in an earlier run";
    assertRefused(from(rig.fileSource().build())::runAvailable).hasMessageContaining(refusal);
    assertRefused(from(rig.fileSource().monitorContinuously(Duration.ofDays(1)).build())::run)
        .hasMessageContaining(refusal);
    rig.define(out.sink().build(), new Feed()::in);
    assertRefused(rig.pipeline::run).hasMessageContaining(refusal);
  }

  @Test
  void aBoundedFileSourceThatRunHasBegunIsRefused() throws Exception {
    rig.addFile(0, 10);
    rig.parallelism = 1;
    Shared<AtomicBoolean> isSlow = Shared.of(new AtomicBoolean(true));
    Supplier<Pipeline> program =
        () -> {
          rig.define(
              out.sink().build(),
              _ ->
                  rig.numbersFrom(rig.fileSource().build())
                      .filter(_ -> {
                        Thread.sleep(isSlow.get().get() ? 20 : 0);
                        return true;
                      }));
          return rig.pipeline;
        };
    rig.addFile(10, 100_000);
    var _ = program.get();
    rig.start();
    rig.checkpoint();
    rig.run.close();
    isSlow.get().set(false);
    assertRefused(program.get()::runAvailable).hasMessageContaining("Let run() finish it");
  }

  @Test
  void aFlowThatHasFinishedIsNotLeftBehindWhenItsTableGetsANewFlow() throws Exception {
    Function<Integer, Pipeline> program =
        flows -> {
          Pipeline pipeline = rig.defineWithTables();
          pipeline.streamingTable("bronze");
          for (int flow = 0; flow < flows; flow++) {
            pipeline.appendFlow("load" + flow, "bronze", rig.env.fromSequence(flow, flow));
          }
          pipeline.streamingTable("silver");
          pipeline.appendFlow("copy", "silver", pipeline.readStream("bronze", Long.class));
          pipeline.materializedView("gold", "SELECT COUNT(*) AS n FROM bronze");
          return pipeline;
        };
    rig.checkpointEvery(200);
    program.apply(1).run();
    assertRefused(program.apply(2)::run)
        .hasMessageContainingAll("Flow 'copy'", "table 'bronze' is to get more rows");
    program.apply(2).fullRefresh("silver").run();
    assertThat(rig.table("silver").numbers()).isEqualTo(numbers(2));
    assertThat(rig.table("gold").lines()).containsExactly("[2]");
  }

  @Test
  void aStartedRunThatCannotBeStoppedSaysWhy() throws Exception {
    rig.addFile(0, 10);
    from(rig.fileSource().build()).runAvailable();
    Shared<CountDownLatch> never = Shared.of(new CountDownLatch(1));
    rig.addFile(10, 20);
    rig.define(
        out.sink().build(),
        _ ->
            rig.numbersFrom(rig.fileSource().build())
                .filter(_ -> never.get().await(1, TimeUnit.MINUTES)));
    rig.start();
    rig.awaitRunning();
    Path run =
        rig.files("storage/v1/runs").stream()
            .filter(file -> file.endsWith("started"))
            .toList()
            .getLast();
    Files.createFile(Files.createDirectories(run.resolveSibling("catch-up")).resolve("junk"));
    assertRefused(rig.run::awaitTermination).hasMessageContainingAll("junk", "is damaged");
  }
}
