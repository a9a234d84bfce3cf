package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.Flow;
import dev.flinkpipelines.custom.AsyncSink;
import dev.flinkpipelines.kafka.KafkaSink;
import dev.flinkpipelines.spi.SinkSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes that reach a sink by different ways must still leave each key on its last value. */
class ChangeOrderITCase {
  private static final int PARCELS = 200;
  private static final int DEPOTS = 5;
  private static final int KEYS = 2000;
  private static final TypeInformation<Row> CHANGE =
      Types.ROW_NAMED(new String[] {"id", "value"}, Types.LONG, Types.LONG);

  /** A parcel's old row and its new one come from different subtasks of the join. */
  private static final String WHEREABOUTS =
      """
      SELECT parcel, label
      FROM (SELECT MOD(n, 200) AS parcel, MAX(n / 200) AS depot FROM moves GROUP BY MOD(n, 200)) AS newest
      JOIN (SELECT n AS id, n * 100 AS label FROM depots) AS d ON newest.depot = d.id
      """;

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  private StreamTableEnvironment defineParcels() {
    rig.parallelism = 4;
    rig.checkpointEvery(200).define();
    var sql = StreamTableEnvironment.create(rig.env);
    DataStream<Long> moves =
        rig.env
            .fromSequence(0, PARCELS * DEPOTS - 1)
            .name("moves")
            .setParallelism(1)
            .map(n -> {
              LockSupport.parkNanos(n % PARCELS == 0 ? 300_000_000 : 0);
              return n;
            })
            .setParallelism(1);
    sql.createTemporaryView("moves", sql.fromDataStream(moves).as("n"));
    sql.createTemporaryView(
        "depots", sql.fromDataStream(rig.env.fromSequence(0, DEPOTS - 1).name("depots")).as("n"));
    return sql;
  }

  private static void assertAllArrived(Collection<?> labels) {
    assertThat(labels)
        .hasSize(PARCELS)
        .allSatisfy(label -> assertThat(label).asString().contains("400"));
  }

  private List<Object> labels() throws IOException {
    return table.rows().stream().map(row -> row.get("label")).toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"AUTO", "NONE"})
  void anUpdatingJoinKeepsEveryRowInDelta(String flinksMaterializer) throws Exception {
    StreamTableEnvironment sql = defineParcels();
    sql.getConfig().set("table.exec.sink.upsert-materialize", flinksMaterializer);
    rig.pipeline.createSink("out", table.sink().keys("parcel").build());
    rig.pipeline.updateFlow("parcels", "out", sql.sqlQuery(WHEREABOUTS));

    rig.pipeline.run();

    assertAllArrived(labels());
  }

  @Test
  void anUpdatingJoinKeepsEveryRowInKafka() throws Exception {
    String topic = Broker.topic(3);
    StreamTableEnvironment sql = defineParcels();
    rig.pipeline.createSink("out", Broker.sink(topic).json().keyColumns("parcel").build());
    rig.pipeline.updateFlow("parcels", "out", sql.sqlQuery(WHEREABOUTS));

    rig.pipeline.run();

    eventually(() -> assertAllArrived(Broker.compacted(topic).values()));
  }

  @Test
  void anUpdatingJoinKeepsEveryRowThroughAHandler() throws Exception {
    SinkSpec latest = table.sink().keys("parcel").build();
    StreamTableEnvironment sql = defineParcels();
    rig.pipeline
        .foreachBatchSink("out", Row.class, batch -> batch.writeTo("latest", latest))
        .maxRows(150);
    rig.pipeline.updateFlow("parcels", "out", sql.sqlQuery(WHEREABOUTS));

    rig.pipeline.run();

    assertAllArrived(labels());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          ) WITH ('keys' = 'parcel',                  | ""
          , PRIMARY KEY (parcel) NOT ENFORCED) WITH ( | ON CONFLICT DO DEDUPLICATE
          """)
  void anUpdatingJoinKeepsEveryRowInAnInsert(String key, String clause) throws Exception {
    StreamTableEnvironment sql = defineParcels();
    sql.executeSql(
        "CREATE TABLE lake (parcel BIGINT, label BIGINT %s 'connector' = 'pipelines', 'format' = 'delta', 'path' = '%s')"
            .formatted(key, table.path()));

    sql.executeSql("INSERT INTO lake " + WHEREABOUTS + clause).await();

    assertAllArrived(labels());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRowIsDeletedAlthoughItsRetractionHasAnotherTime(boolean drops) throws Exception {
    StreamTableEnvironment sql = defineParcels();
    rig.pipeline.createSink("out", table.sink().keys("parcel").build());
    Flow<Row> flow =
        rig.pipeline.updateFlow(
            "parcels",
            "out",
            sql.sqlQuery(
                "SELECT parcel, label, CURRENT_TIMESTAMP AS seen FROM ("
                    + WHEREABOUTS
                    + ") WHERE label + MOD(parcel, 2) <= 400"));
    if (drops) {
      flow.expectOrDrop("open", "label <> 200");
    }

    rig.pipeline.run();

    assertThat(table.rows())
        .hasSize(PARCELS / 2)
        .allMatch(row -> ((Number) row.get("parcel")).longValue() % 2 == 0);
  }

  @Test
  void aRowThatAnExpectationDroppedTakesNoOtherWithIt() throws Exception {
    StreamTableEnvironment sql = defineParcels();
    rig.pipeline.createSink("out", table.sink().keys("parcel").build());
    rig.pipeline
        .updateFlow("parcels", "out", sql.sqlQuery(WHEREABOUTS))
        .expectOrDrop("open", row -> !row.getField("label").equals(300L));

    rig.pipeline.run();

    assertAllArrived(labels());
  }

  /** Two groups share the key, so retracting one of them must leave the other. */
  @Test
  void aKeysRowsAreRememberedAcrossACrashAndARescale() throws Exception {
    var feed = new Feed();
    for (int rows = 2; rows <= 3; rows++) {
      rig.parallelism = rows;
      rig.define().createSink("out", table.sink().keys("k").build());
      var sql = StreamTableEnvironment.create(rig.env);
      sql.createTemporaryView("numbers", sql.fromDataStream(feed.in(rig.env)).as("n"));
      rig.pipeline.updateFlow(
          "rows",
          "out",
          sql.sqlQuery(
              "SELECT MIN(n) / 100 AS k, MIN(n) AS `value` FROM numbers GROUP BY MOD(n, 2) HAVING"
                  + " COUNT(*) = 1"));
      rig.start();
      rig.crash(feed);
      rig.checkpoint(feed.upTo(rows));
      rig.run.stop();
    }

    assertThat(table.numbers()).containsExactly(1L);
  }

  @Test
  void aQueryThatOnlyInsertsMayBeAnUpdateFlow() throws Exception {
    StreamTableEnvironment sql = defineParcels();
    rig.pipeline.createSink("out", table.sink().keys("k").build());
    rig.pipeline.updateFlow(
        "parcels", "out", sql.sqlQuery("SELECT MOD(n, 2) AS k, n AS `value` FROM moves"));

    rig.pipeline.run();

    assertThat(table.numbers()).containsExactly(998L, 999L);
  }

  /** Item 0 leads and falls to the last place. The others move up, and are retracted after that. */
  private static final String PLACES =
      "SELECT item, place AS `value` FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY latest) AS place"
          + " FROM (SELECT MOD(n, 3) AS item, MAX(n) AS latest FROM moves WHERE n < 4 GROUP BY"
          + " MOD(n, 3))) WHERE place <= 3";

  @Test
  void aRankingKeyedByItsItemsKeepsThemAll() throws Exception {
    StreamTableEnvironment sql = defineParcels();
    sql.getConfig().set("table.exec.resource.default-parallelism", "1");
    rig.pipeline.createSink("out", table.sink().keys("item").build());
    rig.pipeline.updateFlow("places", "out", sql.sqlQuery(PLACES));

    rig.pipeline.run();

    assertThat(table.numbers()).containsExactly(1L, 2L, 3L);
  }

  @Test
  void anInsertOfARankingNeedsTheRankInItsPrimaryKey() throws Exception {
    StreamTableEnvironment sql = defineParcels();
    String create =
        "CREATE TABLE %1$s (item BIGINT, `value` BIGINT, PRIMARY KEY (%1$s) NOT ENFORCED) WITH"
            + " ('connector' = 'pipelines', 'format' = 'delta', 'path' = '%2$s')";
    sql.executeSql(create.formatted("item", table.path()));
    sql.executeSql(create.formatted("`value`", table.path()));

    assertThatThrownBy(() -> sql.executeSql("INSERT INTO item " + PLACES).await())
        .hasStackTraceContaining("Add the rank");
    sql.executeSql("INSERT INTO `value` " + PLACES).await();
    assertThat(table.numbers()).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aJoinsChangesAsAStreamAreRefused() {
    StreamTableEnvironment sql = defineParcels();
    rig.pipeline.createSink("out", table.sink().keys("parcel").build());
    rig.pipeline.updateFlow("parcels", "out", sql.toChangelogStream(sql.sqlQuery(WHEREABOUTS)));

    assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll("'parcels'", "out of order", "Table");
  }

  /** Ten changes of each key, from two inputs that differ in parallelism. */
  private DataStream<Row> union() {
    return IntStream.of(2, 1)
        .mapToObj(parallelism ->
            rig.env
                .fromSequence(0, KEYS / 2 - 1)
                .name("input " + parallelism)
                .setParallelism(parallelism)
                .<Row>flatMap(
                    (n, out) ->
                        LongStream.range(0, 10)
                            .forEach(value -> out.collect(Row.of(2 * n + parallelism, value))),
                    CHANGE)
                .setParallelism(parallelism))
        .<DataStream<Row>>map(input -> input)
        .reduce(DataStream::union)
        .orElseThrow();
  }

  @ParameterizedTest
  @CsvSource({"true, false", "true, true", "false, true"})
  void aUnionOfUnequalParallelismKeepsEachKeysOrder(boolean updates, boolean screened)
      throws Exception {
    rig.define().createSink("out", table.sink().keys("id").build());
    Flow<Row> flow =
        updates
            ? rig.pipeline.updateFlow("rows", "out", union())
            : rig.pipeline.appendFlow("rows", "out", union());
    if (screened) {
      flow.expect("any", _ -> true);
    }

    rig.pipeline.run();

    assertThat(table.numbers()).hasSize(KEYS).containsOnly(9L);
  }

  @Test
  void aUnionKeepsEachKeysOrderInKafka() throws Exception {
    String topic = Broker.topic(3);
    rig.define().createSink("out", Broker.sink(topic).json().keyColumns("id").build());
    rig.pipeline.appendFlow("rows", "out", union());

    rig.pipeline.run();

    assertThat(Broker.compacted(topic).values())
        .hasSize(KEYS)
        .allMatch(json -> json.endsWith(":9}"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aUnionKeepsItsOrderForASinkWithoutAKey(boolean rebalanced) throws Exception {
    Shared<Map<Object, Object>> latest = Shared.of(new ConcurrentHashMap<>());
    rig.define()
        .foreachSink("out", Row.class, row -> latest.get().put(row.getField(0), row.getField(1)));
    rig.pipeline.updateFlow("rows", "out", rebalanced ? union().rebalance() : union());

    rig.pipeline.run();

    assertThat(latest.get().values()).hasSize(KEYS).containsOnly(9L);
  }

  @Test
  void aRowThatMovesToAnotherTopicLeavesATombstone() throws Exception {
    String from = Broker.topic(1);
    String to = Broker.topic(1);
    rig.checkpointEvery(200)
        .define()
        .createSink("out", KafkaSink.servers(Broker.KAFKA.servers()).build());
    rig.pipeline.updateFlow(
        "rows",
        "out",
        rig.env.fromData(
            Types.ROW_NAMED(
                new String[] {"topic", "key", "value"}, Types.STRING, Types.STRING, Types.STRING),
            Row.of(from, "k", "old"),
            Row.ofKind(RowKind.UPDATE_BEFORE, from, "k", "old"),
            Row.ofKind(RowKind.UPDATE_AFTER, to, "k", "new")));

    rig.pipeline.run();

    eventually(() -> assertThat(Broker.values(to)).containsExactly("new"));
    eventually(() -> assertThat(Broker.values(from)).containsExactly("old", null));
  }

  @Test
  void anAsynchronousSinkIsRefused() {
    rig.define()
        .createSink("out", AsyncSink.of(Row.class, CompletableFuture::completedFuture).build());
    rig.pipeline.updateFlow("rows", "out", union());

    assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll("'rows'", "'out'", "only inserts");
  }

  @Test
  void twoJobsUpsertIntoKafkaTablesOfOneName() throws Exception {
    rig.checkpointEvery(100).set("restart-strategy.type", "none");
    var feeds = List.of(new Feed(), new Feed());
    var topics = List.of(Broker.topic(1), Broker.topic(1));
    List<TableResult> jobs = new ArrayList<>();
    for (int job = 0; job < 2; job++) {
      rig.define();
      var sql = StreamTableEnvironment.create(rig.env);
      sql.createTemporaryView(
          "numbers", sql.fromDataStream(feeds.get(job).upTo(10).in(rig.env)).as("n"));
      sql.executeSql(
          "CREATE TABLE totals (k BIGINT, total BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'pipelines', 'format' = 'kafka', 'value.format' = 'json', 'kafka.bootstrap.servers' = '%s', 'topic' = '%s')"
              .formatted(Broker.KAFKA.servers(), topics.get(job)));
      jobs.add(
          sql.executeSql(
              "INSERT INTO totals SELECT MOD(n, 2), COUNT(*) FROM numbers GROUP BY MOD(n, 2)"));
      String topic = topics.get(job);
      eventually(() -> assertThat(Broker.compacted(topic)).hasSize(2));
    }

    feeds.forEach(feed -> feed.upTo(20).end());

    for (int job = 0; job < 2; job++) {
      jobs.get(job).await();
      String topic = topics.get(job);
      eventually(() ->
          assertThat(Broker.compacted(topic).values())
              .hasSize(2)
              .allMatch(json -> json.endsWith(":10}")));
    }
  }
}
