package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Table.column;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.delta.DeltaSink;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The sink writes only what a table allows, and what its other readers understand. */
class SharedTableITCase {
  private static final Map<String, String> TYPED =
      Map.of(
          "delta.APPENDONLY", "False",
          "delta.autooptimize.autocompact", "Auto",
          "delta.columnMapping.mode", "None",
          "delta.isolationlevel", "writeserializable",
          "delta.deletedFileRetentionDuration", "2 Weeks 1 day",
          "delta.targetFileSize", "32mb",
          "delta.checkpointInterval", "+07");

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));
  private final String name = Spark.name(table);

  private void writeNumbers(Map<String, String> properties) throws Exception {
    DeltaSink sink = table.sink();
    properties.forEach(sink::option);
    rig.write(sink.build(), env -> env.fromSequence(0, 2));
  }

  @Test
  void propertiesAreStoredInTheirCanonicalSpelling() throws Exception {
    writeNumbers(TYPED);

    assertThat(table.actions("metaData").getFirst().get("configuration"))
        .isEqualTo(
            Table.JSON.valueToTree(
                Map.of(
                    "delta.appendOnly", "false",
                    "delta.autoOptimize.autoCompact", "true",
                    "delta.columnMapping.mode", "none",
                    "delta.isolationLevel", "WriteSerializable",
                    "delta.deletedFileRetentionDuration", "interval 15 days",
                    "delta.targetFileSize", "33554432",
                    "delta.checkpointInterval", "7")));
  }

  @Test
  @Tag("interop")
  void otherEnginesUseATableWithThoseProperties() throws Exception {
    writeNumbers(TYPED);

    Spark.sql("UPDATE " + name + " SET value = 10 WHERE value = 0");

    assertThat(
            Programs.python(
                "import sys, deltalake;"
                    + " print(sorted(deltalake.DeltaTable(sys.argv[1]).to_pyarrow_table()['value'].to_pylist()))",
                table.path()))
        .isEqualTo("[1, 2, 10]\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          delta.appendOnly | yes | true or false
          delta.autoOptimize.optimizeWrite | 1 | true or false
          delta.autoOptimize.anything | true | nknown
          delta.isolationLevel | none | Serializable
          delta.checkpointRetentionDuration | 1 month | 30 days
          delta.randomPrefixLength | 0 | whole number
          delta.targetFileSize | large | size
          delta.universalFormat.enabledFormats | iceberg | UniForm
          """)
  void aValueThatOtherEnginesCannotReadIsRefusedBeforeSubmission(
      String key, String value, String hint) {
    rig.define(table.sink().option(key, value).build(), env -> env.fromData(1L));

    assertRefused(rig.pipeline::validate).hasMessageContainingAll(key, hint);
  }

  @ParameterizedTest
  @CsvSource({
    "delta.universalFormat.enabledFormats, hudi, UniForm",
    "delta.universalFormat.enabledFormats, iceberg, UniForm",
    "delta.compatibility.symlinkFormatManifest.enabled, true, manifest"
  })
  void aTableWhoseOtherReadersWouldSeeOldRowsIsRefused(String key, String value, String named)
      throws Exception {
    table.define(Map.of(key, value), column("value", "long"));

    assertRefused(() -> writeNumbers(Map.of())).hasMessageContainingAll(key, named);
    assertThat(table.version()).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"void", "{\"type\":\"array\",\"elementType\":\"void\",\"containsNull\":true}"})
  void aVoidColumnIsRefusedByItsName(String type) throws Exception {
    table.define(Map.of(), column("value", "long"), column("nothing", type));

    assertRefused(() -> writeNumbers(Map.of())).hasMessageContainingAll("'nothing'", "VOID");
  }

  private static DataStream<Row> spaced(StreamExecutionEnvironment env) {
    return env.fromData(
        Types.ROW_NAMED(
            new String[] {"a b", "inner"},
            Types.LONG,
            Types.ROW_NAMED(new String[] {"c=d"}, Types.LONG)),
        Row.of(1L, Row.of(2L)));
  }

  @Test
  void aNameWithASpaceGivesANewTableColumnMapping() throws Exception {
    rig.write(table.sink().build(), SharedTableITCase::spaced);

    assertThat(table.rows()).containsExactly(Map.of("a b", 1L, "inner", Map.of("c=d", 2L)));
  }

  @Test
  void thatNameIsRefusedBeforeSubmissionIfMappingIsOff() {
    rig.define(
        table.sink().option("delta.columnMapping.mode", "None").build(), SharedTableITCase::spaced);

    assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll("'a b'", "delta.columnMapping.mode");
  }

  public record Reading(long id, double level, Instant until) {}

  @ParameterizedTest
  @Tag("interop")
  @ValueSource(doubles = {Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN})
  void anExtremeValueCostsOtherColumnsNoBoundThatReadersCanTake(double level) throws Exception {
    rig.parallelism = 1;
    rig.write(
        table.sink().build(),
        env ->
            env.fromData(
                new Reading(1, 1, Instant.EPOCH),
                new Reading(2, level, Instant.parse("9999-12-31T23:59:59.999999Z"))));

    JsonNode bounds = Table.JSON.readTree(table.actions("add").getFirst().get("stats").asText());
    assertThat(bounds.at("/minValues/id").asLong()).isEqualTo(1);
    // No maximum beside a NaN is right for both Spark and delta-rs, nor is a gap among the maxima.
    assertThat(bounds.at("/maxValues/id").asText()).isEqualTo(Double.isNaN(level) ? "" : "2");
    assertThat(
            Spark.numbers(
                "SELECT id FROM %s WHERE level = double('%s') AND until = TIMESTAMP'9999-12-31 23:59:59.999999'"
                    .formatted(name, level)))
        .containsExactly(2L);
    assertThat(Spark.sql("SELECT min(level) FROM " + name))
        .isEqualTo(Spark.sql("SELECT min(level) FROM parquet.`" + table.path() + "/*.parquet`"));
    assertThat(
            Programs.python(
                """
                import sys, deltalake, pyarrow.dataset as ds
                rows = deltalake.DeltaTable(sys.argv[1]).to_pyarrow_dataset()
                whole = ds.dataset(rows.to_table())
                level, until = ds.field("level"), ds.field("until")
                for test in (level == 1, level != 1, level > 0.5, level < 2, level > 5, level.is_nan(),
                             until == whole.to_table()["until"][1]):
                    assert rows.to_table(filter=test)["id"] == whole.to_table(filter=test)["id"], str(test)
                print("same")
                """,
                table.path()))
        .contains("same");
  }

  @Test
  @Tag("interop")
  void aSparkThatRefusesToGuessTheCalendarReadsOurOldDates() throws Exception {
    rig.write(table.sink().build(), env -> env.fromData(LocalDate.of(1500, 6, 15)));

    assertThat(
            Spark.sql(
                "SELECT value FROM " + name,
                "spark.sql.parquet.datetimeRebaseModeInRead = EXCEPTION"))
        .containsExactly("{\"value\":\"1500-06-15\"}");
  }

  public record Versioned(long id, long value) {}

  @Test
  @Tag("interop")
  void aDeleteThatWinsBetweenAnUpsertsCheckpointAndItsCommitHolds() throws Exception {
    var feed = new Feed();
    rig.define(
        table.sink().keys("id").build(), env -> feed.in(env).map(n -> new Versioned(n % 12, n)));
    rig.start();
    rig.commit(feed, 12);
    // A savepoint stages the rows and commits nothing.
    rig.savepoint(feed.upTo(18));

    Spark.sql("DELETE FROM " + name + " WHERE id % 2 = 0");
    rig.commit(feed, 18);

    assertThat(Spark.numbers("SELECT value FROM " + name))
        .containsExactly(7L, 9L, 11L, 12L, 13L, 14L, 15L, 16L, 17L);
  }
}
