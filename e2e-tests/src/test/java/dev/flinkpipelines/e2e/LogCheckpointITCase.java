package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.DeltaSink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our checkpoints of a log that Spark has written to. */
@Tag("interop")
class LogCheckpointITCase {
  private static final String STRUCTS_ONLY = "delta.checkpoint.writeStatsAsJson = false";

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));
  private final String name = Spark.name(table);

  private void create(String definition, String properties) throws IOException {
    Spark.sql(
        "CREATE TABLE %s %s TBLPROPERTIES (delta.checkpointInterval = 4, %s)"
            .formatted(name, definition, properties));
  }

  /** Commits a row at a time up to a version. Each run ends only after its upkeep. */
  private void writeUpTo(long version, DeltaSink sink) throws Exception {
    while (table.version() < version) {
      rig.write(sink.build(), env -> env.fromData(1000 + table.version()));
    }
  }

  private List<JsonNode> checkpointed(long version, String kind) throws IOException {
    return Spark.checkpointed(table, version).stream()
        .map(action -> action.get(kind))
        .filter(Objects::nonNull)
        .toList();
  }

  @Test
  void vacuumSparesAnOldFileThatWasJustRemoved() throws Exception {
    create("(value BIGINT) USING delta", "delta.appendOnly = false");
    Spark.sql("INSERT INTO " + name + " VALUES (7)");
    Table.age(Path.of(table.path(), table.actions("add").getFirst().get("path").asText()), 8);
    Spark.sql("DELETE FROM " + name);
    writeUpTo(9, table.sink());

    Spark.sql("VACUUM " + name);

    assertThat(table.checkpoints()).containsExactly(4L, 8L);
    assertThat(Spark.numbers("SELECT value FROM " + name + " VERSION AS OF 1")).containsExactly(7L);
  }

  @Test
  void whatHasExpiredOrWasRemovedIsLeftOut() throws Exception {
    create(
        "(value BIGINT) USING delta",
        "delta.setTransactionRetentionDuration = '1 day', delta.feature.domainMetadata ="
            + " 'supported'");
    for (int days : List.of(0, 8)) {
      long then = Instant.now().minus(Duration.ofDays(days)).toEpochMilli();
      table.commit(
          "{\"remove\":{\"path\":\"%d\",\"deletionTimestamp\":%d,\"dataChange\":true}}"
              .formatted(days, then),
          "{\"txn\":{\"appId\":\"%d\",\"version\":1,\"lastUpdated\":%d}}".formatted(days, then),
          "{\"domainMetadata\":{\"domain\":\"%d\",\"configuration\":\"\",\"removed\":%s}}"
              .formatted(days, days > 0));
    }

    writeUpTo(8, table.sink());

    assertThat(checkpointed(8, "remove"))
        .extracting(action -> action.get("path").asText())
        .containsExactly("0");
    assertThat(checkpointed(8, "txn"))
        .extracting(action -> action.get("appId").asText())
        .contains("0")
        .doesNotContain("8");
    assertThat(checkpointed(8, "domainMetadata"))
        .extracting(action -> action.get("domain").asText())
        .containsExactly("0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "v2"})
  void statisticsThatSparkKeptOnlyAsStructsSurviveCheckpointsAndUpserts(String policy)
      throws Exception {
    create(
        "(value BIGINT, s STRUCT<day: DATE, at: TIMESTAMP, wall: TIMESTAMP_NTZ>, f FLOAT, d"
            + " DECIMAL(30, 2), text STRING, list ARRAY<INT>) USING delta",
        STRUCTS_ONLY
            + ", delta.enableDeletionVectors = true, delta.checkpointPolicy = '"
            + policy
            + "'");
    Spark.sql(
        "INSERT INTO "
            + name
            + " SELECT /*+ COALESCE(1) */ id, named_struct('day', DATE'1500-06-15', 'at',"
            + " TIMESTAMP'1800-01-01 01:02:03.004', 'wall', TIMESTAMP_NTZ'2020-01-01 05:06:07'),"
            + " 0.1, id * 1e20BD, 'é', array(1) FROM range(1000, 1010)");
    Spark.checkpoint(table, 1);
    JsonNode sparks = checkpointed(1, "add").getFirst();

    writeUpTo(4, table.sink().keys("value").autoCompact(false));

    assertThat(checkpointed(4, "add"))
        .allMatch(
            add -> !add.has("stats") && add.at("/stats_parsed/minValues/value").asLong() >= 1000)
        .filteredOn(add -> add.get("path").equals(sparks.get("path")))
        .singleElement()
        .satisfies(add -> assertThat(add.at("/deletionVector/cardinality").asInt()).isEqualTo(3))
        .extracting(add -> add.get("stats_parsed"))
        .isEqualTo(
            sparks
                .<ObjectNode>deepCopy()
                .withObjectProperty("stats_parsed")
                .put("tightBounds", false));
  }

  @Test
  void aClusteredFileStaysClusteredAlsoWhenAnUpsertTouchesIt() throws Exception {
    create("(value BIGINT) USING delta CLUSTER BY (value)", "delta.enableDeletionVectors = true");
    Spark.sql("INSERT INTO " + name + " SELECT * FROM range(1000, 1010, 1, 2)");
    Spark.sql("OPTIMIZE " + name);

    writeUpTo(8, table.sink().keys("value"));

    assertThat(checkpointed(8, "add"))
        .filteredOn(add -> add.has("deletionVector"))
        .singleElement()
        .matches(
            add -> add.path("clusteringProvider").asText().equals("liquid") && add.has("tags"));
    assertThat(Files.readString(Path.of(table.path(), "_delta_log", "%020d.crc".formatted(8))))
        .as("a checksum lists no files, which would lack that")
        .doesNotContain("allFiles");
  }

  @Test
  void statisticsThatWeCouldNotKeepLeaveTheCheckpointToSpark() throws Exception {
    create("(value BIGINT, any VARIANT) USING delta", STRUCTS_ONLY);
    Spark.sql("INSERT INTO " + name + " SELECT 1, parse_json('{\"a\": 1}')");

    writeUpTo(5, table.sink());

    assertThat(table.checkpoints()).isEmpty();
    assertThat(Spark.numbers("SELECT value FROM " + name)).hasSize(5);
  }

  @Test
  void aPartitionWithoutAZoneIsNotGivenOne() throws Exception {
    create(
        "(value BIGINT, hour TIMESTAMP) USING delta PARTITIONED BY (hour)",
        "delta.checkpoint.writeStatsAsStruct = true");
    Spark.sql(
        "INSERT INTO " + name + " VALUES (1, TIMESTAMP'2020-01-01 08:00:00')",
        "spark.databricks.delta.write.utcTimestampPartitionValues = false");

    writeUpTo(5, table.sink());

    assertThat(table.checkpoints()).isEmpty();
  }
}
