package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testing.job.CheckpointSaboteur;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UpsertITCase {
  private static final TypeInformation<Row> TYPE =
      Types.ROW_NAMED(new String[] {"id", "part", "value"}, Types.LONG, Types.STRING, Types.LONG);

  /** A multiple of the feed's lanes, so that each key's changes come in order. */
  private static final int KEYS = 10 * Feed.LANES;

  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Table table = new Table(rig.path("table"));

  private static Row change(long seed, long number) {
    var random = new SplittableRandom(seed << 32 | number);
    long key = random.nextInt(KEYS / Feed.LANES) * (long) Feed.LANES + number % Feed.LANES;
    return Row.ofKind(
        List.of(RowKind.INSERT, RowKind.UPDATE_AFTER, RowKind.UPDATE_AFTER, RowKind.DELETE)
            .get(random.nextInt(4)),
        key,
        "p" + random.nextInt(2),
        number);
  }

  /** Returns the values of a plain map after the first changes. */
  private static List<Long> expected(long seed, long changes) {
    Map<Object, Long> map = new HashMap<>();
    for (long number : numbers(changes)) {
      Row row = change(seed, number);
      map.compute(
          row.getField(0), (key, old) -> row.getKind() == RowKind.DELETE ? null : (Long) number);
    }
    return map.values().stream().sorted().toList();
  }

  private boolean wasCompacted() throws IOException {
    return table.actions("add").stream().anyMatch(add -> !add.get("dataChange").asBoolean());
  }

  private long applyRandomChangelog(long seed, int runs, Runnable midRun) throws Exception {
    var random = new Random(seed);
    long changes = 0;
    for (int run = 0; run < runs; run++) {
      rig.parallelism = random.nextInt(1, 4);
      rig.define().createSink("out", table.sink().keys("id").partitionBy("part").build());
      rig.pipeline.updateFlow(
          "rows", "out", feed.in(rig.env).map(number -> change(seed, number), TYPE));
      rig.start();
      // Compaction runs in the background, when it gets its turn.
      for (int step = 0; step < 12 || (run == runs - 1 && !wasCompacted()); step++) {
        changes += random.nextInt(1, 40);
        feed.upTo(changes).awaitRead();
        // A crash ends a compaction, so there is none while the test waits for one.
        if (random.nextInt(6) == 0 && step < 12) {
          rig.crash(feed);
        }
        rig.checkpoint(feed);
        if (step == 5) {
          midRun.run();
        }
      }
      rig.run.stop();
      assertThat(table.numbers()).isEqualTo(expected(seed, changes));
    }
    return changes;
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void aRandomChangelogLeavesTheTableEqualToAMap(long seed) throws Exception {
    applyRandomChangelog(seed, 3, () -> {});
    assertThat(table.actions("add")).anyMatch(add -> add.has("deletionVector"));
    assertThat(rig.files("table/pipelines-deletes/lookups"))
        .as("what the writers have looked up")
        .isNotEmpty();
  }

  @Test
  @Tag("interop")
  void sparkReadsTheSameMapAlsoWhileItOptimizes() throws Exception {
    Spark.sql(
        "CREATE TABLE "
            + Spark.name(table)
            + " (id BIGINT, part STRING, value BIGINT) USING delta PARTITIONED BY (part)"
            + " TBLPROPERTIES (delta.enableDeletionVectors = true)");
    var done = new AtomicBoolean();
    // Not on the common pool: on two cores it has one thread, which Flink needs to start a job.
    var optimizer =
        new FutureTask<Void>(
            () -> {
              while (!done.get()) {
                // Spark gives up when one of our commits comes first.
                assertThat(catchThrowable(() -> Spark.sql("OPTIMIZE " + Spark.name(table))))
                    .satisfiesAnyOf(
                        none -> assertThat(none).isNull(),
                        conflict -> assertThat(conflict).hasMessageContaining("Concurrent"));
              }
            },
            null);
    Thread.ofPlatform().start(optimizer);
    long changes;
    try {
      // Spark might lose every race, so the job pauses until it has won one.
      changes = applyRandomChangelog(3, 3, () -> Rig.eventually(this::assertSparkHasOptimized));
    } finally {
      done.set(true);
    }
    optimizer.get();
    assertThat(Spark.numbers("SELECT value FROM " + Spark.name(table)))
        .isEqualTo(expected(3, changes));
  }

  private void assertSparkHasOptimized() throws IOException {
    assertThat(table.actions("commitInfo"))
        .anyMatch(commit ->
            commit.get("operation").asText().equals("OPTIMIZE")
                && commit.path("engineInfo").asText().contains("Spark"));
  }

  @Test
  void twoWritersThatTouchOneFileBothKeepTheirUpdates() throws Exception {
    rig.parallelism = 1;
    rig.write(
        table.sink().keys("id").build(),
        env -> env.fromSequence(0, 199).map(key -> Row.of(key, "", -1L), TYPE));
    rig.define().createSink("out", table.sink().keys("id").build());
    DataStream<Long> numbers = rig.pipeline.view("numbers", feed.in(rig.env));
    for (int half : List.of(0, 1)) {
      rig.pipeline.appendFlow(
          "half" + half,
          "out",
          numbers.filter(key -> key % 2 == half).map(key -> Row.of(key, "", key), TYPE));
    }
    rig.start();
    for (int rows = 20; rows <= 200; rows += 20) {
      rig.checkpoint(feed.upTo(rows));
    }
    table.awaitNumbers(200);
  }

  @Test
  void anUpdateBehindAnAbortedCheckpointGivesWayToTheNext() throws Exception {
    rig.parallelism = 1;
    rig.define(
        table.sink().keys("id").build(),
        env ->
            CheckpointSaboteur.aborting(id -> id == 2, feed.in(env))
                .map(number -> Row.of(7L, "", number), TYPE));
    rig.start();
    rig.checkpoint(feed.upTo(1));
    assertThatThrownBy(() -> rig.checkpoint(feed.upTo(2)))
        .hasStackTraceContaining("Aborted on purpose");
    rig.checkpoint(feed.upTo(3));
    rig.run.stop();
    assertThat(table.numbers()).containsExactly(2L);
  }

  /** The snapshot's last commit is made a second time, and its files are in the table already. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRewindNamesNoFileTwice(boolean keyed) throws Exception {
    DeltaSink sink =
        table
            .sink()
            .option("delta.enableDeletionVectors", "true")
            .option("allowRewind", "true")
            .autoCompact(false);
    Function<StreamExecutionEnvironment, DataStream<Row>> rows =
        env -> feed.in(env).map(n -> Row.of(n, "", n), TYPE);
    rig.parallelism = 1;
    rig.define((keyed ? sink.keys("id") : sink).build(), rows);
    rig.start();
    String early = rig.savepoint(feed.upTo(10));
    rig.commit(feed, 11);
    rig.run.stop();
    if (!keyed) {
      rig.write(
          table.sink().keys("id").autoCompact(false).build(),
          env -> env.fromData(TYPE, Row.of(0L, "", 0L)));
    }

    feed.end();
    rig.restoring(early).define(sink.build(), rows);
    rig.pipeline.run();

    assertThat(table.numbers())
        .isEqualTo(
            keyed ? numbers(11) : Stream.concat(numbers(11).stream(), Stream.of(10L)).toList());
  }

  @Test
  void theHighestSequenceWins() throws Exception {
    SinkSpec sink = table.sink().keys("id").sequenceBy("value").build();
    rig.write(
        sink,
        env -> env.fromData(TYPE, Row.of(1L, "", 5L), Row.of(1L, "", 3L), Row.of(2L, "", 10L)));
    rig.write(sink, env -> env.fromData(TYPE, Row.of(1L, "", 4L), Row.of(2L, "", 11L)));
    assertThat(table.numbers()).containsExactly(5L, 11L);
  }

  @Test
  void aTableWithoutDeletionVectorsIsRefusedWithTheStatementThatEnablesThem() throws Exception {
    table.define(Map.of(), Table.column("value", "long"));
    assertRefused(() -> rig.write(table.sink().keys("value").build(), feed.upTo(1).end()::in))
        .hasMessageContainingAll("ALTER TABLE", "delta.enableDeletionVectors");
  }

  @Test
  void aHandlerSeesEachRowsKind() throws Exception {
    Shared<List<Row>> seen = Shared.of(new CopyOnWriteArrayList<>());
    rig.define().foreachBatchSink("out", Row.class, batch -> batch.forEach(seen.get()::add));
    rig.pipeline.updateFlow(
        "rows", "out", feed.upTo(50).end().in(rig.env).map(number -> change(1, number), TYPE));
    rig.pipeline.run();
    assertThat(seen.get())
        .extracting(row -> row.getKind() + " " + row.getField(2))
        .containsExactlyInAnyOrderElementsOf(
            numbers(50).stream()
                .map(number -> change(1, number).getKind() + " " + number)
                .toList());
  }

  @Test
  void aHandlerUpserts() throws Exception {
    SinkSpec sink = table.sink().keys("id").sequenceBy("value").build();
    rig.define()
        .foreachBatchSink("out", Row.class, batch -> batch.writeTo("latest", sink))
        .maxRows(30);
    rig.pipeline.appendFlow(
        "rows",
        "out",
        feed.upTo(100).end().in(rig.env).map(number -> Row.of(number % 2, "", number), TYPE));
    rig.pipeline.run();
    assertThat(table.numbers()).containsExactly(98L, 99L);
  }

  @Test
  @Tag("long")
  void aThousandSmallCommitsLeaveFewFilesAndTheSameRows() throws Exception {
    rig.parallelism = 1;
    rig.define(table.sink().autoCompact(true).build(), feed::in);
    rig.start();
    for (int rows = 1; rows <= 1000; rows++) {
      rig.checkpoint(feed.upTo(rows));
      // Epochs that wait would be merged.
      long epochs = rows;
      Rig.eventually(
          () -> assertThat(Metrics.sum(rig.job(), "(commit)", "rowsCommitted")).isEqualTo(epochs));
    }
    table.awaitNumbers(1000);
    rig.run.stop();
    assertThat(table.actions("txn")).hasSize(1000);
    assertThat(Spark.numbers("SELECT value FROM " + Spark.name(table))).isEqualTo(numbers(1000));
    int live = table.actions("add").size() - table.actions("remove").size();
    System.out.println(live + " live files");
    assertThat(live).isLessThan(50);
  }

  @Test
  void aDeleteBySequenceKeepsLateRowsOutAndLosesToNewerOnes() throws Exception {
    SinkSpec sink = table.sink().keys("id").sequenceBy("value").build();
    rig.write(
        sink,
        env -> env.fromData(TYPE, Row.of(1L, "", 15L), Row.of(2L, "", 25L), Row.of(3L, "", 35L)));
    List<Row> changes =
        List.of(
            Row.ofKind(RowKind.DELETE, 1L, "", 14L),
            Row.ofKind(RowKind.DELETE, 2L, "", 25L),
            Row.of(2L, "", 24L),
            Row.ofKind(RowKind.UPDATE_BEFORE, 3L, "", 35L),
            Row.ofKind(RowKind.UPDATE_AFTER, 4L, "", 45L),
            Row.ofKind(RowKind.DELETE, 5L, "", 55L),
            Row.of(5L, "", 56L),
            Row.of(1L, "", 14L));
    Shared<List<Row>> shared = Shared.of(changes);
    rig.parallelism = 1;
    rig.define().createSink("out", sink);
    rig.pipeline.updateFlow(
        "rows", "out", feed.in(rig.env).map(n -> shared.get().get(n.intValue()), TYPE));
    rig.start();
    for (int read = 1; read <= changes.size(); read++) {
      rig.checkpoint(feed.upTo(read));
    }
    rig.run.stop();
    assertThat(table.numbers()).containsExactly(15L, 45L, 56L);
  }

  @Test
  void bySequenceANullKeyIsARejectAndSoIsADeleteBesideAnotherFlow() throws Exception {
    Shared<List<Row>> changes =
        Shared.of(
            List.of(
                Row.ofKind(RowKind.UPDATE_BEFORE, null, "", 1L),
                Row.ofKind(RowKind.UPDATE_AFTER, null, "", 2L),
                Row.ofKind(RowKind.DELETE, 1L, "", 9L)));
    var bad = new Table(rig.path("bad"));
    rig.parallelism = 1;
    rig.define().createSink("out", table.sink().keys("id").sequenceBy("value").build());
    rig.pipeline.createSink("bad", bad.sink().build());
    rig.pipeline
        .updateFlow(
            "rows",
            "out",
            rig.env.fromSequence(0, 2).map(n -> changes.get().get(n.intValue()), TYPE))
        .quarantineRejects("bad");
    rig.pipeline.appendFlow("other", "out", rig.env.fromData(TYPE, Row.of(1L, "", 5L)));
    rig.pipeline.run();
    assertThat(table.numbers()).containsExactly(5L);
    assertThat(bad.lines()).hasSize(3).anyMatch(row -> row.contains("the only one into its sink"));
  }

  @Test
  @Tag("interop")
  void sparkSeesEachKindOfChangeAndRowsKeepTheirIds() throws Exception {
    String name = Spark.name(table);
    Spark.sql(
        "CREATE TABLE "
            + name
            + " (id BIGINT, part STRING, value BIGINT, note STRING) USING delta PARTITIONED BY"
            + " (part) TBLPROPERTIES (delta.enableDeletionVectors = true,"
            + " delta.enableChangeDataFeed = true, delta.enableRowTracking = true,"
            + " delta.columnMapping.mode = 'id')");
    Spark.sql(
        "INSERT INTO "
            + name
            + " VALUES (1, 'a', 10, 'kept'), (2, 'a', 20, 'gone'), (3, 'a', 30, null)");
    String ids = "SELECT _metadata.row_id FROM " + name + " WHERE id IN (1, 3)";
    List<Long> before = Spark.numbers(ids);
    rig.parallelism = 1;
    rig.define().createSink("out", table.sink().keys("id").build());
    rig.pipeline.updateFlow(
        "rows",
        "out",
        feed.in(rig.env)
            .map(
                n ->
                    switch (n.intValue()) {
                      case 0 -> Row.of(1L, "b", 11L);
                      case 1 -> Row.ofKind(RowKind.DELETE, 2L, null, null);
                      case 2 -> Row.of(3L, "b", 31L);
                      default -> Row.of(n + 1, "b", n);
                    },
                TYPE));
    rig.start();
    rig.commit(feed, 4);
    assertThat(
            Spark.sql(
                "SELECT concat_ws(' ', _change_type, id, part, value, note) AS c FROM"
                    + " table_changes('"
                    + name
                    + "', 2, 2)"))
        .map(row -> row.replaceAll("^\\{\"c\":\"|\"}$", ""))
        .containsExactlyInAnyOrder(
            "update_preimage 1 a 10 kept",
            "update_postimage 1 b 11 kept",
            "delete 2 a 20 gone",
            "update_preimage 3 a 30",
            "update_postimage 3 b 31",
            "insert 4 b 3");

    for (int rows = 5; rows < 30; rows++) {
      rig.commit(feed, rows);
    }
    Rig.eventually(
        () -> assertThat(table.actions("add")).anyMatch(add -> !add.get("dataChange").asBoolean()));
    rig.run.stop();
    assertThat(Spark.numbers(ids)).isEqualTo(before);
    assertThat(
            Spark.numbers(
                "SELECT _metadata.row_commit_version FROM " + name + " WHERE id IN (1, 4)"))
        .containsExactly(2L, 2L);
    assertThat(Spark.numbers("SELECT COUNT(DISTINCT _metadata.row_id) FROM " + name))
        .containsExactly(28L);
    assertThat(
            Spark.numbers(
                "SELECT COUNT(*) FROM table_changes('"
                    + name
                    + "', 3) WHERE _change_type = 'insert'"))
        .containsExactly(25L);
  }

  @Test
  void compactionGoesOnUntilItHasCaughtUp() throws Exception {
    rig.write(
        table.sink().option("maxRecordsPerFile", "1").build(), env -> env.fromSequence(1, 450));
    rig.define(table.sink().autoCompact(true).build(), feed::in);
    rig.start();
    rig.commit(feed, 1);
    Rig.eventually(() ->
        assertThat(table.actions("add").size() - table.actions("remove").size()).isLessThan(10));
    assertThat(table.numbers()).isEqualTo(numbers(451));
  }
}
