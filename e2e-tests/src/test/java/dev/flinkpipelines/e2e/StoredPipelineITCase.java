package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.eventually;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.kafka.KafkaSink;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testing.job.Interceptor;
import dev.flinkpipelines.testing.local.LocalKafka;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Resumes what released versions stored of a pipeline with every kind of state: its storage, a
 * savepoint, its tables and its broker's data. Both snapshots hold rows that are not committed.
 * Never replace a fixture. {@code -Dfixture=NAME} adds one.
 */
class StoredPipelineITCase {
  private static final Path FIXTURES = Path.of("src/test/resources/stored-pipelines");
  private static final int ROWS = 200;

  /** A multiple of the feed's lanes, so that each key's changes come in order. */
  private static final int KEYS = 2 * Feed.LANES;

  private static final String TOTALS =
      "SELECT MOD(n, 7) AS k, SUM(n) AS `value`, COUNT(DISTINCT n / 2) AS pairs FROM numbers GROUP"
          + " BY MOD(n, 7)";

  /** Rows move between the join's partitions, and some of them leave it after the snapshots. */
  private static final String JOINED =
      """
      SELECT newest.k, newest.n + depots.n AS `value`
      FROM (SELECT MOD(n, 12) AS k, MAX(n) AS n FROM numbers GROUP BY MOD(n, 12)) AS newest
      JOIN (SELECT n FROM numbers WHERE n < 9) AS depots ON newest.n / 24 + MOD(newest.k, 2) = depots.n
      """;

  /** Flink serializes the date with Kryo. */
  public record Event(long value, LocalDate day, String padding) {
    /** From 60 to 79 they are too large to be kept in the snapshot itself. */
    static Event of(long number) {
      return new Event(
          number, LocalDate.ofEpochDay(number), "x".repeat(number / 20 == 3 ? 20_000 : 0));
    }
  }

  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Shared<AtomicBoolean> stalled = Shared.of(new AtomicBoolean());

  static String[] fixtures() {
    return FIXTURES.toFile().list();
  }

  private Table table(String name) {
    return new Table(rig.path(name));
  }

  /** Stored records and open transactions stay, however old the fixture is. */
  private LocalKafka broker() throws Exception {
    return new LocalKafka(
        rig.folder.resolve("kafka"),
        Broker.port(),
        Map.of(
            "log.retention.ms", "-1",
            "transaction.abort.timed.out.transaction.cleanup.interval.ms", "3600000"));
  }

  private static void pass(Shared<AtomicBoolean> stalled) {
    Rig.eventually(() -> assertThat(stalled.get()).isFalse());
  }

  private SinkSpec stallable(DeltaSink sink) {
    Shared<AtomicBoolean> stall = stalled;
    return Interceptor.wrap(
        sink.build(),
        commit -> {
          pass(stall);
          return commit.call();
        });
  }

  private static Row change(long number) {
    return Row.ofKind(
        number % 5 == 0 ? RowKind.DELETE : RowKind.UPDATE_AFTER, number % KEYS, number);
  }

  private void start(LocalKafka kafka) throws Exception {
    Pipeline pipeline = rig.define();
    DataStream<Long> numbers = pipeline.view("numbers", feed.in(rig.env));

    pipeline.createSink("appended", stallable(table("appended").sink().partitionBy("day")));
    pipeline.appendFlow(
        "appended", "appended", numbers.map(n -> new Event(n, LocalDate.ofEpochDay(n / 100), "")));

    pipeline.createSink("upserted", stallable(table("upserted").sink().keys("k")));
    pipeline.updateFlow(
        "upserted",
        "upserted",
        numbers.map(
            StoredPipelineITCase::change,
            Types.ROW_NAMED(new String[] {"k", "value"}, Types.LONG, Types.LONG)));

    Shared<AtomicBoolean> stall = stalled;
    SinkSpec batched = table("batched").sink().build();
    pipeline
        .foreachBatchSink(
            "batched",
            Event.class,
            batch -> {
              pass(stall);
              batch.writeTo("all", batched);
            })
        .maxRows(25)
        .every(Duration.ofMillis(100));
    pipeline.appendFlow("batched", "batched", numbers.map(Event::of));

    pipeline.createSink(
        "sent", KafkaSink.servers(kafka.servers()).topic("sent").exactlyOnce().build());
    pipeline.appendFlow("sent", "sent", numbers.map(String::valueOf));

    var sql = StreamTableEnvironment.create(rig.env);
    sql.createTemporaryView("numbers", sql.fromDataStream(numbers).as("n"));
    pipeline.createSink("totals", stallable(table("totals").sink().keys("k")));
    pipeline.updateFlow("totals", "totals", sql.sqlQuery(TOTALS));
    pipeline.createSink("joined", stallable(table("joined").sink().keys("k")));
    pipeline.updateFlow("joined", "joined", sql.sqlQuery(JOINED));

    // Transactions must outlast the interval. The rig's pause still rules.
    rig.env.enableCheckpointing(1000);
    rig.start();
  }

  private void goesOnExactly(String fixture) throws Exception {
    rig.unpack(FIXTURES.resolve(fixture));
    try (LocalKafka kafka = broker()) {
      feed.upTo(ROWS).end();
      start(kafka);
      rig.run.awaitTermination();
      eventually(() -> {
        List<Long> sent = new ArrayList<>();
        kafka.read("sent", record -> sent.add(Long.valueOf(Broker.text(record.value()))));
        assertThat(sent).containsExactlyInAnyOrderElementsOf(Rig.numbers(ROWS));
      });
    }
    List<Long> newest = Rig.numbers(ROWS).subList(ROWS - KEYS, ROWS);
    assertThat(table("appended").numbers()).isEqualTo(Rig.numbers(ROWS));
    assertThat(table("upserted").numbers())
        .isEqualTo(newest.stream().filter(n -> n % 5 != 0).toList());
    assertThat(table("batched").rows())
        .map(row ->
            new Event(
                (Long) row.get("value"), (LocalDate) row.get("day"), (String) row.get("padding")))
        .containsExactlyInAnyOrderElementsOf(Rig.numbers(ROWS).stream().map(Event::of).toList());
    assertThat(table("totals").rows())
        .containsExactlyInAnyOrderElementsOf(
            Rig.numbers(ROWS).stream().collect(groupingBy(n -> n % 7)).entrySet().stream()
                .map(group ->
                    Map.<String, Object>of(
                        "k", group.getKey().intValue(),
                        "value", group.getValue().stream().mapToLong(n -> n).sum(),
                        "pairs", (long) group.getValue().size()))
                .toList());
    assertThat(table("joined").numbers())
        .containsExactlyInAnyOrderElementsOf(
            newest.stream().filter(n -> n / 24 + n % 2 < 9).map(n -> n + n / 24 + n % 2).toList());
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void storageIsResumed(String fixture) throws Exception {
    goesOnExactly(fixture);
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void aSavepointIsRestored(String fixture) throws Exception {
    rig.restoring(rig.path("savepoint"));
    goesOnExactly(fixture);
  }

  @Test
  @EnabledIfSystemProperty(named = "fixture", matches = ".+")
  void writeAFixture() throws Exception {
    rig.parallelism = 1;
    try (LocalKafka kafka = broker()) {
      start(kafka);
      feed.upTo(50);
      eventually(() -> {
        rig.checkpoint(feed);
        assertThat(table("batched").numbers()).hasSize(50);
      });
      stalled.get().set(true);
      rig.checkpoint(feed.upTo(80));
      rig.checkpoint(feed.upTo(110));
      Files.move(
          Path.of(URI.create(rig.savepoint(feed.upTo(140)))), rig.folder.resolve("savepoint"));
      rig.run.close();
    }
    assertThat(table("appended").numbers()).hasSize(50);
    assertThat(rig.files("storage/v1/flows/batched/sink/spill")).isNotEmpty();
    rig.pack(FIXTURES);
  }
}
