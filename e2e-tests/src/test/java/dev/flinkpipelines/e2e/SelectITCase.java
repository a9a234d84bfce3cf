package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.CollectionUtil;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code SELECT} from a table of the connector. */
class SelectITCase {
  private static final String COLUMNS =
      "id BIGINT, `month` STRING, `day` DATE, `at` TIMESTAMP_LTZ(3)";

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  public record Event(long id, String month, LocalDate day, Instant at) {}

  /** Writes ten files of ten rows, an hour apart, in two partitions. */
  private void write() throws Exception {
    rig.parallelism = 1;
    rig.write(
        table.sink().partitionBy("month").maxRecordsPerFile(10).build(),
        env ->
            env.fromSequence(0, 99)
                .map(n ->
                    new Event(
                        n,
                        "2020-0" + (1 + n / 50),
                        LocalDate.ofEpochDay(n),
                        Instant.ofEpochSecond(3600 * n, 1000))));
    rig.parallelism = 2;
  }

  private StreamTableEnvironment define(String mode, String columns, String options) {
    rig.settings.removeKey("execution.checkpointing.interval");
    rig.set("execution.runtime-mode", mode).define();
    var sql =
        StreamTableEnvironment.create(
            rig.env, EnvironmentSettings.newInstance().withConfiguration(rig.settings).build());
    sql.getConfig().setLocalTimeZone(ZoneId.of("Asia/Tokyo"));
    sql.executeSql(
        "CREATE TABLE lake (%s) WITH ('connector' = 'pipelines', 'format' = 'delta', 'path' = '%s'%s)"
            .formatted(columns, table.path(), options));
    return sql;
  }

  private static List<String> select(StreamTableEnvironment sql, String query) throws Exception {
    try (CloseableIterator<Row> rows = sql.executeSql(query).collect()) {
      return CollectionUtil.iteratorToList(rows).stream().map(Row::toString).toList();
    }
  }

  @Test
  void aBatchQueryReadsTheLatestVersionAndIgnoresTheSinksOptions() throws Exception {
    write();
    rig.set("execution.batch.speculative.enabled", "true");
    StreamTableEnvironment sql = define("BATCH", COLUMNS, ", 'mergeSchema' = 'true'");
    assertThat(select(sql, "SELECT COUNT(*) FROM lake")).containsExactly("+I[100]");
    assertThat(select(sql, "SELECT `month`, MAX(id) FROM lake GROUP BY `month`"))
        .containsExactlyInAnyOrder("+I[2020-01, 49]", "+I[2020-02, 99]");
    assertThat(select(sql, "SELECT id FROM lake /*+ OPTIONS('versionAsOf' = '0') */")).isEmpty();
  }

  /** Every file that holds no match is deleted, so reading one would fail. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          `month` > '2020-01' | 50 | 99
          id BETWEEN 19 AND 30 | 19 | 30
          20 > id | 0 | 19
          id IN (41, 42) AND `month` LIKE '2020%' | 41 | 42
          `day` = DATE '1970-01-11' OR id = 11 | 10 | 11
          `at` <= CAST(TIMESTAMP '1970-01-01 19:00:00' AS TIMESTAMP_LTZ(3)) | 0 | 10
          `at` = CAST(TIMESTAMP '1970-01-01 19:00:00' AS TIMESTAMP_LTZ(3)) | 10 | 10
          """)
  void filesAreSkippedByPartitionAndStatistics(String condition, long first, long last)
      throws Exception {
    write();
    for (JsonNode add : table.actions("add")) {
      JsonNode statistics = Table.JSON.readTree(add.get("stats").asText());
      if (statistics.at("/maxValues/id").asLong() < first
          || statistics.at("/minValues/id").asLong() > last) {
        Files.delete(Path.of(table.path(), add.get("path").asText()));
      }
    }
    assertThat(
            select(
                define("STREAMING", COLUMNS, ", 'versionAsOf' = 'latest'"),
                "SELECT id FROM lake WHERE " + condition))
        .containsExactlyInAnyOrderElementsOf(
            LongStream.rangeClosed(first, last).mapToObj(id -> "+I[" + id + "]").toList());
  }

  @Test
  void aStreamingQueryHasWatermarksAndFollowsTheTable() throws Exception {
    write();
    rig.parallelism = 1;
    StreamTableEnvironment sql = define("STREAMING", COLUMNS + ", WATERMARK FOR `at` AS `at`", "");
    String query =
        "SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE lake, DESCRIPTOR(`at`), INTERVAL '1' DAY)) GROUP"
            + " BY window_start, window_end";
    assertThat(sql.explainSql(query)).doesNotContain("+- WatermarkAssigner");
    try (CloseableIterator<Row> days = sql.executeSql(query).collect()) {
      assertThat(Stream.generate(days::next).limit(4).map(Row::toString))
          .containsExactly("+I[15]", "+I[24]", "+I[24]", "+I[24]");
      rig.set("execution.checkpointing.interval", "1 h")
          .write(
              table.sink().build(),
              env ->
                  env.fromData(new Event(100, "2020-03", null, Instant.ofEpochSecond(1_000_000))));
      assertThat(days.next()).hasToString("+I[13]");
    }
  }

  @Test
  void oneStatementServesAnInsertAndItsChangeFeed() throws Exception {
    StreamTableEnvironment sql =
        define(
            "STREAMING",
            "k INT, v INT, PRIMARY KEY (k) NOT ENFORCED",
            ", 'readChangeFeed' = 'true', 'startingVersion' = '0', 'endingVersion' = 'latest'");
    sql.executeSql("INSERT INTO lake VALUES (1, 10), (2, 20)").await();
    sql.executeSql("INSERT INTO lake VALUES (1, 5)").await();
    assertThat(
            select(
                    define(
                        "STREAMING",
                        "k INT, v INT",
                        ", 'readChangeFeed' = 'true', 'startingVersion' = '0', 'endingVersion' ="
                            + " 'latest'"),
                    "SELECT SUM(v) FROM lake")
                .getLast())
        .isEqualTo("+U[25]");
  }

  @Test
  void aMistypedOptionIsNamedAndNoSecretIsShown() {
    StreamTableEnvironment sql =
        define("STREAMING", COLUMNS, ", 'versionAsOff' = '1', 'catalog.token' = 'SECRET'");
    assertThat(
            ExceptionUtils.stringifyException(
                catchThrowable(() -> select(sql, "SELECT id FROM lake"))))
        .contains("Cannot read table 'lake'", "Did you mean 'versionAsOf'?")
        .doesNotContain("SECRET");
  }
}
