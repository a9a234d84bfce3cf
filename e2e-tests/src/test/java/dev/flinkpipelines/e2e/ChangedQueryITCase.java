package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.flinkpipelines.Flow;
import java.util.Objects;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A query resumes only from state that means to it what it meant to the query that wrote it. */
class ChangedQueryITCase {
  private static final String SUM =
      "SELECT MOD(id, 1) AS k, SUM(id) AS `value` FROM events GROUP BY MOD(id, 1)";
  private static final String JOIN =
      "SELECT a.id AS k, b.other AS `value` FROM events AS a LEFT JOIN events AS b ON a.id = b.id";

  public record Event(long id, long other) {}

  public record WiderEvent(String added, long other, long id) {}

  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Table table = new Table(rig.path("table"));
  private boolean wider;

  private StreamTableEnvironment tables() {
    rig.define();
    var sql = StreamTableEnvironment.create(rig.env);
    DataStream<Long> numbers = feed.in(rig.env);
    sql.createTemporaryView(
        "events",
        wider
            ? sql.fromDataStream(numbers.map(n -> new WiderEvent("", -n, n)))
            : sql.fromDataStream(numbers.map(n -> new Event(n, -n))));
    return sql;
  }

  private Flow<Row> define(String flow, String query) {
    StreamTableEnvironment sql = tables();
    rig.pipeline.createSink("out", table.sink().keys("k").mergeSchema().build());
    return rig.pipeline.updateFlow(flow, "out", sql.sqlQuery(query));
  }

  private void runAndStop(long rows) throws Exception {
    rig.start();
    rig.checkpoint(feed.upTo(rows));
    rig.run.stop();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SUM(id)  | MAX(id)
          SUM(id)  | SUM(other)
          SUM(id)  | SUM(id * 2)
          SUM(id)  | COUNT(*) AS amount, SUM(id)
          (id, 1)  | (id, 2)
          GROUP BY | WHERE id > 1 GROUP BY
          """)
  void aChangedAggregateIsRefusedAndTheTableIsLeftAlone(String before, String after)
      throws Exception {
    define("totals", SUM);
    runAndStop(4);
    long version = table.version();
    feed.upTo(8).end();

    define("totals", SUM.replace(before, after));

    assertRefused(rig.pipeline::run)
        .hasMessageContainingAll("'totals'", "query", "fullRefresh(\"totals\")");
    assertThat(table.version()).isEqualTo(version);
  }

  @Test
  void aRefreshTakesTheChange() throws Exception {
    define("totals", SUM);
    runAndStop(4);

    define("totals", SUM.replace("SUM", "MAX"));
    rig.pipeline.fullRefresh("totals");
    runAndStop(8);
    define("totals", SUM.replace("SUM", "MAX"));
    runAndStop(9);

    assertThat(table.numbers()).containsExactly(8L);
  }

  @Test
  void renamingReformattingAndUnusedFieldsAreNoChange() throws Exception {
    define("totals", SUM);
    runAndStop(4);

    wider = true;
    define(
            "sums",
            """
            -- The same, in other words.
            select bucket as K, sum(e.amount) as `VALUE`, 'a constant' as note
            from (select mod(id, 1) as bucket, id as amount from events) e
            group by bucket
            """)
        .renamedFrom("totals");
    runAndStop(8);

    assertThat(table.numbers()).containsExactly(28L);
  }

  @Test
  void aJoinResumesUnderOtherAliasesButNotOnAnotherCondition() throws Exception {
    define("pairs", JOIN);
    runAndStop(2);
    define(
        "pairs",
        "SELECT x AS k, z AS `value` FROM (SELECT id AS x FROM events) LEFT JOIN (SELECT id AS y,"
            + " other AS z FROM events) ON x = y");
    runAndStop(3);
    assertThat(table.numbers()).containsExactly(-2L, -1L, 0L);

    feed.end();
    define("pairs", JOIN.replace("= b.id", "= b.id + 1"));

    assertRefused(rig.pipeline::run).hasMessageContaining("fullRefresh(\"pairs\")");
  }

  @Test
  void swappingTheSidesOfASelfJoinsConditionIsRefused() throws Exception {
    String join =
        "SELECT a.id AS k, b.id AS `value` FROM events AS a LEFT JOIN events AS b ON a.other ="
            + " b.other AND ";
    define("pairs", join + "a.id > b.id");
    runAndStop(2);
    feed.end();

    define("pairs", join + "b.id > a.id");

    assertRefused(rig.pipeline::run).hasMessageContaining("fullRefresh(\"pairs\")");
  }

  @Test
  void tuningAndWhatElseWasPlannedAreNoChange() throws Exception {
    String query =
        "SELECT MOD(id, 1) AS k, SUM(part) AS `value` FROM events CROSS JOIN UNNEST(ARRAY[id, 1])"
            + " AS parts (part) GROUP BY MOD(id, 1)";
    rig.set("table.exec.mini-batch.enabled", "true").set("table.exec.mini-batch.size", "10");
    for (int run = 1; run <= 2; run++) {
      rig.set("table.exec.mini-batch.allow-latency", run + " s");
      StreamTableEnvironment sql = tables();
      for (int other = 1; other < run; other++) {
        sql.sqlQuery(query).explain();
      }
      rig.pipeline.createSink("out", table.sink().keys("k").build());
      rig.pipeline.updateFlow("totals", "out", sql.sqlQuery(query));
      runAndStop(2L * run);
    }

    assertThat(table.numbers()).containsExactly(10L);
  }

  private TableResult insert(String query) {
    StreamTableEnvironment sql = tables();
    sql.executeSql(
        "CREATE TABLE lake (k BIGINT, `value` BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'pipelines', 'format' = 'delta', 'path' = '%s')"
            .formatted(table.path()));
    return sql.executeSql("INSERT INTO lake " + query);
  }

  @Test
  void aChangedInsertIsRefusedAndAnUnchangedOneIsRestored() throws Exception {
    JobClient job = insert(SUM).getJobClient().orElseThrow();
    feed.upTo(4).awaitRead();
    String savepoint =
        await()
            .ignoreExceptions()
            .until(
                () ->
                    job.stopWithSavepoint(
                            false, rig.path("savepoints"), SavepointFormatType.CANONICAL)
                        .get(),
                Objects::nonNull);
    feed.upTo(8).end();

    rig.restoring(savepoint);
    assertThatThrownBy(() -> insert(SUM.replace("SUM", "MAX")).await())
        .hasStackTraceContaining("Flow 'lake'")
        .hasStackTraceContaining("query has changed");

    rig.restoring(savepoint);
    insert(SUM).await();
    assertThat(table.numbers()).containsExactly(28L);
  }
}
