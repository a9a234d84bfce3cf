package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SqlITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Table table = new Table(rig.path("table"));

  /** Begins a program in which the feed is the view {@code numbers}. */
  private StreamTableEnvironment define() {
    rig.define();
    var sql = StreamTableEnvironment.create(rig.env);
    sql.createTemporaryView("numbers", sql.fromDataStream(feed.in(rig.env)).as("n"));
    return sql;
  }

  private void defineQuery() {
    StreamTableEnvironment sql = define();
    rig.pipeline.createSink("out", table.sink().build());
    rig.pipeline.appendFlow(
        "rows", "out", sql.sqlQuery("SELECT n / 2 AS `value` FROM numbers WHERE MOD(n, 2) = 0"));
  }

  @Test
  void aQueryResumesAndRefreshesLikeAnyFlow() throws Exception {
    for (int rows : List.of(100, 200)) {
      feed.upTo(2L * rows);
      defineQuery();
      rig.start();
      rig.checkpoint(feed);
      rig.run.stop();
      assertThat(table.numbers()).isEqualTo(numbers(rows));
    }
    feed.end();
    defineQuery();
    rig.pipeline.fullRefresh("rows").run();
    assertThat(table.numbers()).hasSize(400);
  }

  @Test
  void anUpdatingQueryInAnAppendFlowIsRefused() {
    StreamTableEnvironment sql = define();
    rig.pipeline.createSink("out", table.sink().build());
    rig.pipeline.appendFlow("rows", "out", sql.sqlQuery("SELECT COUNT(*) AS total FROM numbers"));
    assertRefused(rig.pipeline::validate).hasMessageContainingAll("'rows'", "updateFlow");
  }

  @Test
  void aSinkThatTakesNoUpdatesIsRefused() {
    StreamTableEnvironment sql = define();
    rig.pipeline.createSink("out", table.sink().build());
    rig.pipeline.updateFlow("rows", "out", sql.sqlQuery("SELECT COUNT(*) AS total FROM numbers"));
    assertRefused(rig.pipeline::validate).hasMessageContainingAll("'rows'", "'out'", "'keys'");
  }

  @Test
  void anInsertHonoursPartitionedBy() throws Exception {
    feed.upTo(100).end();
    StreamTableEnvironment sql = define();
    sql.executeSql(
        "CREATE TABLE lake (`value` BIGINT, odd BOOLEAN) PARTITIONED BY (odd) WITH ('connector' = 'pipelines', 'format' = 'delta', 'path' = '%s')"
            .formatted(table.path()));
    sql.executeSql("INSERT INTO lake SELECT n, MOD(n, 2) = 1 FROM numbers").await();
    assertThat(table.numbers()).isEqualTo(numbers(100));
    assertThat(table.actions("metaData").get(0).get("partitionColumns")).hasToString("[\"odd\"]");
  }

  @Test
  void anInsertWithAPrimaryKeyUpserts() throws Exception {
    feed.upTo(100).end();
    StreamTableEnvironment sql = define();
    sql.executeSql(
        "CREATE TABLE lake (k BIGINT, `value` BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'pipelines', 'format' = 'delta', 'path' = '%s')"
            .formatted(table.path()));
    sql.executeSql("INSERT INTO lake SELECT MOD(n, 3), COUNT(*) FROM numbers GROUP BY MOD(n, 3)")
        .await();
    assertThat(table.numbers()).containsExactly(33L, 33L, 34L);
  }

  /** Flink asks for the clause where the query's rows are not identified by the table's key. */
  @Test
  void anInsertOnConflictKeepsTheNewestRowOfEachKey() throws Exception {
    feed.upTo(100).end();
    StreamTableEnvironment sql = define();
    sql.executeSql(
        "CREATE TABLE lake (k BIGINT, `value` BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'pipelines', 'format' = 'delta', 'path' = '%s')"
            .formatted(table.path()));

    sql.executeSql(
            "INSERT INTO lake SELECT MAX(n), COUNT(*) FROM numbers GROUP BY MOD(n, 3) ON CONFLICT"
                + " DO DEDUPLICATE")
        .await();

    assertThat(table.numbers()).containsExactly(33L, 33L, 34L);
  }

  @Test
  void anAppendingInsertWithAPrimaryKeyNeedsNoClause() throws Exception {
    feed.upTo(100).end();
    StreamTableEnvironment sql = define();
    sql.executeSql(
        "CREATE TABLE lake (k BIGINT, `value` BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'pipelines', 'format' = 'delta', 'path' = '%s')"
            .formatted(table.path()));

    sql.executeSql("INSERT INTO lake SELECT MOD(n, 2), MOD(n, 2) FROM numbers").await();

    assertThat(table.numbers()).containsExactly(0L, 1L);
  }

  @Test
  void aMistypedOptionIsNamedAndNoSecretIsShown() {
    StreamTableEnvironment sql = define();
    sql.executeSql(
        "CREATE TABLE lake (n BIGINT) WITH ('connector' = 'pipelines', 'format' = 'delta', 'pth' ="
            + " '/t', 'catalog.token' = 'SECRET')");
    assertThat(
            ExceptionUtils.stringifyException(
                catchThrowable(() -> sql.executeSql("INSERT INTO lake SELECT n FROM numbers"))))
        .contains("'pth'", "'path'")
        .doesNotContain("SECRET");
  }

  @Test
  @Tag("interop")
  void anAggregateReplayedFromItsTopicIsExactAfterFailuresAndAResume() throws Exception {
    List<JsonNode> flights =
        Table.JSON
            .readerFor(JsonNode.class)
            .<JsonNode>readValues(Rig.shared(Rig.FLIGHTS).toFile())
            .readAll();
    Shared<List<JsonNode>> shared = Shared.of(flights);
    String topic = Broker.topic(3);
    for (int limit : List.of(10_000, 20_000)) {
      rig.define();
      var sql = StreamTableEnvironment.create(rig.env);
      sql.createTemporaryView(
          "flights",
          feed.in(rig.env)
              .map(
                  index ->
                      Row.of(
                          shared.get().get(index.intValue()).get("origin").asText(),
                          shared.get().get(index.intValue()).get("delay").asLong()),
                  Types.ROW_NAMED(new String[] {"origin", "delay"}, Types.STRING, Types.LONG)));
      rig.pipeline.createSink("out", Broker.sink(topic).json().keyColumns("origin").build());
      // Sums cross zero, so keys are deleted and come back.
      rig.pipeline
          .updateFlow(
              "delays",
              "out",
              sql.sqlQuery(
                  "SELECT origin, SUM(delay) AS total FROM flights GROUP BY origin HAVING"
                      + " SUM(delay) > 0"))
          .parallelism(3);
      // An update flow uses transactions, which must outlast this. The rig's pause still rules.
      rig.env.enableCheckpointing(1000);
      feed.upTo(limit - 5000);
      rig.start();
      rig.checkpoint(feed);
      feed.upTo(limit).awaitRead();
      rig.crash(feed);
      rig.checkpoint(feed);
      rig.run.stop();
    }
    assertThat(Broker.compacted(topic).values())
        .containsExactlyInAnyOrderElementsOf(
            flights.stream()
                .collect(
                    Collectors.groupingBy(
                        flight -> flight.get("origin").asText(),
                        Collectors.summingLong(flight -> flight.get("delay").asLong())))
                .entrySet()
                .stream()
                .filter(total -> total.getValue() > 0)
                .map(total ->
                    "{\"origin\":\"%s\",\"total\":%d}".formatted(total.getKey(), total.getValue()))
                .toList());
    assertThat(Broker.values(topic)).containsNull();
  }
}
