package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.Pipeline;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that Spark made, and Spark at work beside the sink. */
@Tag("interop")
class SparkTablesITCase {
  private static final Path GOLDEN = Rig.PROJECT.resolveSibling("shared/delta-tables");

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));
  private final String name = Spark.name(table);

  static Stream<String> goldenTables() {
    Assumptions.assumeTrue(
        Files.isDirectory(GOLDEN), "Delta Lake's golden tables are not beside the project");
    return Arrays.stream(GOLDEN.toFile().list()).sorted();
  }

  /** Appends the table's own rows again, each column sent as the text that Spark casts it to. */
  @ParameterizedTest
  @MethodSource("goldenTables")
  @Tag("long")
  void sparkReadsOldAndNewRowsOfAGoldenTable(String golden) throws Exception {
    FileUtils.copyDirectory(GOLDEN.resolve(golden).toFile(), new File(table.path()));
    Programs.run("chmod", "-R", "u+w", table.path());
    List<String> columns = new ArrayList<>();
    for (String line : Spark.sql("DESCRIBE " + name)) {
      JsonNode column = Table.JSON.readTree(line);
      if (column
              .get("data_type")
              .asText()
              .matches(
                  "(tiny|small|big)?int|float|double|string|binary|boolean|date|timestamp(_ntz)?|decimal.*")
          && !columns.contains(column.get("col_name").asText())) {
        columns.add(column.get("col_name").asText());
      }
    }
    String query =
        "SELECT "
            + columns.stream()
                .map(column -> "CAST(`%1$s` AS STRING) AS `%1$s`".formatted(column))
                .collect(joining(", "))
            + " FROM "
            + name;
    List<String> old = Spark.sql(query);
    List<String> whole = Spark.sql("SELECT * FROM " + name);
    List<Row> rows = new ArrayList<>();
    for (String line : old) {
      JsonNode row = Table.JSON.readTree(line);
      rows.add(Row.of(columns.stream().map(column -> row.path(column).textValue()).toArray()));
    }

    rig.write(
        table.sink().build(),
        env ->
            env.fromData(
                rows,
                Types.ROW_NAMED(
                    columns.toArray(String[]::new),
                    Collections.nCopies(columns.size(), Types.STRING)
                        .toArray(TypeInformation<?>[]::new))));

    assertThat(old).isNotEmpty();
    assertThat(Spark.sql(query))
        .containsExactlyInAnyOrderElementsOf(
            old.stream().flatMap(row -> Stream.of(row, row)).toList());
    assertThat(Spark.sql("SELECT * FROM " + name)).containsAll(whole);
  }

  public record Tagged(long value, int part, List<String> tags, Map<String, Integer> counts) {}

  @ParameterizedTest
  @ValueSource(
      strings = {
        "TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true', ",
        "TBLPROPERTIES ('delta.enableRowTracking' = 'true', 'delta.enableDeletionVectors' = 'true',"
            + " ",
        "CLUSTER BY (part) TBLPROPERTIES (",
        "TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'true', 'delta.enableTypeWidening' ="
            + " 'true', ",
        "TBLPROPERTIES ('delta.checkpointPolicy' = 'v2', ",
        "PARTITIONED BY (part) TBLPROPERTIES ('delta.columnMapping.mode' = 'id', ",
        "PARTITIONED BY (part) TBLPROPERTIES ('delta.enableIcebergCompatV2' = 'true', "
      })
  void aFeatureIsHonouredAndSparkReadsOurCheckpoints(String feature) throws Exception {
    Spark.sql(
        "CREATE TABLE "
            + name
            + " (value BIGINT, part INT, tags ARRAY<STRING>, counts MAP<STRING, INT>) USING delta "
            + feature
            + "'delta.checkpointInterval' = '2')");
    Spark.sql("INSERT INTO " + name + " VALUES (0, 0, array('t'), map('k', 1))");
    for (long from = 1; from < 31; from += 10) {
      long first = from;
      rig.write(
          table.sink().build(),
          env ->
              env.fromSequence(first, first + 9)
                  .map(n -> new Tagged(n, (int) (n % 2), List.of("t"), Map.of("k", 1))));
    }
    assertThat(table.log()).contains("%020d.checkpoint.parquet".formatted(4));
    Spark.sql("DELETE FROM " + name + " WHERE value = 30");
    assertThat(
            Spark.numbers(
                "SELECT value FROM "
                    + name
                    + " WHERE part = value % 2 AND tags[0] = 't' AND counts['k'] = 1"))
        .isEqualTo(numbers(30));
    if (feature.contains("ChangeDataFeed")) {
      assertThat(
              Spark.numbers(
                  "SELECT value FROM table_changes('"
                      + name
                      + "', 1) WHERE _change_type = 'insert'"))
          .isEqualTo(numbers(31));
    } else if (feature.contains("RowTracking")) {
      assertThat(Spark.numbers("SELECT _metadata.row_id FROM " + name))
          .hasSize(30)
          .doesNotHaveDuplicates();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          (value BIGINT, other INT DEFAULT 1) USING delta TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported') | efault
          (value STRUCT<zip: VARCHAR(5)>) USING delta | VARCHAR
          (value VARIANT) USING delta | variant
          """)
  void aFeatureInTheWayIsNamed(String definition, String named) throws Exception {
    Spark.sql("CREATE TABLE " + name + " " + definition);
    TypeInformation<?> value =
        definition.contains("STRUCT")
            ? Types.ROW_NAMED(new String[] {"zip"}, Types.STRING)
            : Types.LONG;
    assertRefused(() ->
            rig.write(
                table.sink().build(),
                env ->
                    env.fromData(
                        Types.ROW_NAMED(new String[] {"value"}, value), Row.of((Object) null))))
        .hasMessageContaining(named);
    assertThat(table.version()).isZero();
  }

  @Test
  void sparkOptimizesDeletesAndWidensWhileWeStream() throws Exception {
    Spark.sql(
        "CREATE TABLE "
            + name
            + " (value INT, part INT) USING delta PARTITIONED BY (part) TBLPROPERTIES"
            + " ('delta.enableDeletionVectors' = 'true', 'delta.enableTypeWidening' = 'true')");
    var feed = new Feed().upTo(1000);
    rig.checkpointEvery(300)
        .set("restart-strategy.type", "none")
        .define(
            table.sink().build(),
            env ->
                feed.in(env)
                    .map(
                        n -> Row.of(n, (int) (n / 1000)),
                        Types.ROW_NAMED(new String[] {"value", "part"}, Types.LONG, Types.INT)));
    rig.start().awaitCommit("rows", 1000, Rig.PATIENCE);
    var rows = new AtomicLong(1000);
    ScheduledExecutorService source = Executors.newSingleThreadScheduledExecutor();
    Future<?> feeding =
        source.scheduleAtFixedRate(
            () -> feed.upTo(rows.addAndGet(10)), 0, 50, TimeUnit.MILLISECONDS);
    long before = table.version();
    // Open-source Spark is serializable: a DELETE fails over any append to the partitions it read.
    for (String statement :
        List.of(
            "OPTIMIZE %s",
            "DELETE FROM %s WHERE part = 0 AND value < 100",
            "ALTER TABLE %s ALTER COLUMN value TYPE BIGINT",
            "OPTIMIZE %s",
            "DELETE FROM %s WHERE part = 0 AND value BETWEEN 100 AND 199")) {
      Spark.sql(statement.formatted(name));
    }
    feeding.cancel(false);
    source.shutdown();
    assertThat(source.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    feed.end();
    rig.run.awaitTermination();
    assertThat(table.version() - before).as("we committed in between").isGreaterThan(10);
    assertThat(Spark.numbers("SELECT value FROM " + name))
        .isEqualTo(numbers(rows.get()).subList(200, (int) rows.get()));
  }

  @Test
  void sparksRestoreIsNoticed() throws Exception {
    var feed = new Feed();
    rig.define(table.sink().build(), feed::in);
    rig.start();
    rig.checkpoint(feed.upTo(10));
    rig.checkpoint(feed.upTo(20));
    table.awaitNumbers(20);
    Spark.sql("RESTORE TABLE " + name + " TO VERSION AS OF 1");
    rig.checkpoint(feed.upTo(30));
    assertRefused(rig.run::awaitTermination).hasMessageContaining("restored the table");
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "name"})
  void sparkReadsAPipelinesTableBeforeAndAfterItsRebuild(String mapping) throws Exception {
    rig.addFile(0, 10);
    Table gold = rig.table("gold");
    List<Long> versions = new ArrayList<>();
    for (String key : List.of("MOD(`value`, 2)", "CAST(MOD(`value`, 5) AS STRING)")) {
      Pipeline pipeline =
          rig.defineWithTables()
              .defaults(
                  "delta",
                  Map.of("delta.columnMapping.mode", mapping, "delta.checkpointInterval", "2"));
      pipeline.streamingTable("bronze");
      pipeline.appendFlow("ingest", "bronze", rig.numbersFrom(rig.fileSource().build()));
      pipeline.materializedView(
          "gold",
          Map.of("comment", "Counts", versions.isEmpty() ? "partitionBy" : "clusterBy", "k"),
          "SELECT COUNT(*) AS n, %s AS k FROM bronze GROUP BY %s".formatted(key, key));
      pipeline.runAvailable();
      versions.add(gold.version());
    }
    assertThat(Spark.numbers("SELECT n FROM " + Spark.name(gold) + " WHERE k >= '3'"))
        .containsExactly(2L, 2L);
    assertThat(
            Spark.numbers(
                "SELECT n FROM " + Spark.name(gold) + " VERSION AS OF " + versions.getFirst()))
        .containsExactly(5L, 5L);
    assertThat(Spark.sql("DESCRIBE DETAIL " + Spark.name(gold)))
        .singleElement()
        .asString()
        .contains(
            "\"description\":\"Counts\"",
            "\"clusteringColumns\":[\"k\"]",
            "\"partitionColumns\":[]");
    Spark.sql("OPTIMIZE " + Spark.name(gold));
    assertThat(gold.rows()).hasSize(5);
  }
}
