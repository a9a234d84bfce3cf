package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.DeltaSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.types.Row;
import org.apache.flink.types.variant.Variant;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The source reads what Spark wrote as Spark does. */
@Tag("interop")
class SparkSourceITCase {
  private static final String TIME = "yyyy-MM-dd HH:mm:ss.SSSSSS";
  private static final ObjectMapper EXACT =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));
  private final String name = Spark.name(table);

  /** Returns a value of ours, or of Spark's JSON, in one form. JSON leaves out null fields. */
  private static Object plain(Object value) {
    return switch (value) {
      case null -> null;
      case Row row ->
          plain(
              row.getFieldNames(true).stream()
                  .collect(
                      HashMap::new,
                      (map, field) -> map.put(field, row.getField(field)),
                      Map::putAll));
      case Map<?, ?> map -> {
        Map<String, Object> entries = new TreeMap<>();
        map.forEach((key, entry) ->
            entries.compute(
                key instanceof Object[] array ? Arrays.toString(array) : key.toString(),
                (_, _) -> plain(entry)));
        yield entries;
      }
      case Object[] array -> plain(Arrays.asList(array));
      case List<?> list -> list.stream().map(SparkSourceITCase::plain).toList();
      case Variant variant -> parse(variant.toJson());
      case Number number ->
          Double.isFinite(number.doubleValue())
              ? new BigDecimal(number.toString()).stripTrailingZeros()
              : number.toString();
      case byte[] bytes -> Base64.getEncoder().encodeToString(bytes);
      case Instant time -> plain(LocalDateTime.ofInstant(time, ZoneOffset.UTC));
      case LocalDateTime time -> DateTimeFormatter.ofPattern(TIME).format(time);
      default -> value.toString();
    };
  }

  private static Object parse(String json) {
    try {
      return plain(EXACT.readValue(json, Object.class));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<Object> spark(String from) throws IOException {
    List<Object> rows = new ArrayList<>();
    for (String line :
        Spark.sql(
            "SELECT to_json(struct(*), map('timestampFormat', '%1$s', 'timestampNTZFormat', '%1$s')) AS j FROM %2$s"
                .formatted(TIME, from))) {
      rows.add(parse(EXACT.readTree(line).get("j").asText()));
    }
    return rows;
  }

  private void assertReadAsSparkDoes() throws Exception {
    // Two golden tables have a map whose keys are arrays, which JSON cannot spell.
    String odd = "struct_of_arrays_maps_of_structs";
    String spelled =
        "(SELECT * EXCEPT (%1$s), IF(%1$s IS NULL, NULL, named_struct('aa', %1$s.aa, 'ab', transform_keys(%1$s.ab, (k, v) -> CAST(k AS STRING)))) AS %1$s FROM %2$s)"
            .formatted(odd, name);
    boolean hasOddKeys = Spark.sql("DESCRIBE " + name).toString().contains(odd);
    assertThat(
            rig.read(DeltaSource.of(table.options("versionAsOf=latest"), Row.class)).stream()
                .map(SparkSourceITCase::plain))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(spark(hasOddKeys ? spelled : name));
  }

  @ParameterizedTest
  @MethodSource("dev.flinkpipelines.e2e.SparkTablesITCase#goldenTables")
  void aGoldenTableIsRead(String golden) throws Exception {
    FileUtils.copy(
        new org.apache.flink.core.fs.Path(Rig.shared("delta-tables/" + golden).toString()),
        new org.apache.flink.core.fs.Path(table.path()),
        false);
    assertReadAsSparkDoes();
  }

  @Test
  void filesOfEveryAgeAndEncodingAreRead() throws Exception {
    Spark.sql(
        "CREATE TABLE "
            + name
            + " (id INT, day DATE, at TIMESTAMP, price DECIMAL(9, 2), list ARRAY<INT>, lists"
            + " ARRAY<ARRAY<STRING>>, points ARRAY<STRUCT<x: INT>>, pairs MAP<STRING, INT>) USING"
            + " delta");
    String insert =
        "INSERT INTO "
            + name
            + " SELECT id, date_add(DATE'1500-06-15', CAST(id AS INT)), TIMESTAMP'1880-06-15"
            + " 01:02:03.004', id / 4, array(1, CAST(id AS INT)), array(array('a', 'b' || id),"
            + " array()), array(named_struct('x', 1)), map('k', NULL) FROM range(0, 300, 1, 1)";
    Spark.sql(
        insert,
        "spark.sql.parquet.datetimeRebaseModeInWrite = LEGACY",
        "spark.sql.parquet.int96RebaseModeInWrite = LEGACY",
        "spark.sql.session.timeZone = America/Los_Angeles");
    Spark.sql(
        insert,
        "spark.sql.parquet.writeLegacyFormat = true",
        "spark.sql.parquet.outputTimestampType = TIMESTAMP_MILLIS",
        "spark.sql.parquet.compression.codec = gzip");
    Spark.sql(
        insert,
        "parquet.writer.version = v2",
        "parquet.enable.dictionary = false",
        "spark.sql.parquet.compression.codec = zstd");
    assertReadAsSparkDoes();
  }

  public record Change(
      long id,
      String renamed,
      Long amount,
      String part,
      String _change_type,
      long _commit_version,
      Instant _commit_timestamp) {}

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void changeFilesAreReadAsTableChangesReadsThemAndInOrder(boolean deletionVectors)
      throws Exception {
    Spark.sql(
        "CREATE TABLE "
            + name
            + " (id BIGINT, text STRING, amount INT, part STRING) USING delta PARTITIONED BY (part)"
            + " TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'id',"
            + " delta.enableTypeWidening = true, delta.enableInCommitTimestamps = true,"
            + " delta.enableDeletionVectors = "
            + deletionVectors
            + ")");
    Spark.sql("ALTER TABLE " + name + " RENAME COLUMN text TO renamed");
    for (String statement :
        List.of(
            "INSERT INTO %s SELECT id, 'a', id, IF(id < 5, NULL, 'p') FROM range(0, 10, 1, 1)",
            "UPDATE %s SET amount = amount + 100, part = 'q' WHERE id IN (1, 7)",
            "DELETE FROM %s WHERE id = 2",
            "DELETE FROM %s WHERE part = 'p'",
            "MERGE INTO %s t USING (SELECT id * 3 AS id FROM range(5)) s ON t.id = s.id WHEN"
                + " MATCHED THEN UPDATE SET renamed = 'b' WHEN NOT MATCHED THEN INSERT (id) VALUES"
                + " (s.id)",
            "OPTIMIZE %s")) {
      Spark.sql(statement.formatted(name));
    }
    List<Object> expected = spark("table_changes('" + name + "', 2)");
    Spark.sql("ALTER TABLE " + name + " ALTER COLUMN amount TYPE BIGINT");

    List<Change> changes =
        rig.read(
            DeltaSource.of(
                table.options("readChangeFeed=true", "startingVersion=0", "endingVersion=latest"),
                Change.class));
    List<Object> ours = new ArrayList<>();
    Set<Long> present = new HashSet<>();
    for (Change change : changes) {
      Map<String, Object> fields = new HashMap<>();
      for (RecordComponent field : Change.class.getRecordComponents()) {
        fields.put(field.getName(), field.getAccessor().invoke(change));
      }
      ours.add(plain(fields));
      assertThat(
              change._change_type().matches("insert|update_postimage")
                  ? present.add(change.id())
                  : present.remove(change.id()))
          .as("%s of %s", change, changes)
          .isTrue();
    }
    assertThat(ours).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void aStreamFollowsAWideningThatItsFieldHoldsButNotASwapOfColumns() throws Exception {
    record Wide(long value) {}
    Spark.sql(
        "CREATE TABLE "
            + name
            + " (value INT, other INT) USING delta TBLPROPERTIES (delta.columnMapping.mode ="
            + " 'name', delta.enableTypeWidening = true)");
    Spark.sql("INSERT INTO " + name + " VALUES (1, 2)");
    Shared<List<Long>> seen = Shared.of(new CopyOnWriteArrayList<>());
    rig.define().foreachSink("out", Wide.class, row -> seen.get().add(row.value()));
    rig.pipeline.appendFlow(
        "rows",
        "out",
        rig.env.fromSource(
            DeltaSource.of(table.options("pollInterval=50 ms"), Wide.class),
            noWatermarks(),
            "table"));
    rig.start();
    Spark.sql("ALTER TABLE " + name + " ALTER COLUMN value TYPE BIGINT");
    Spark.sql("INSERT INTO " + name + " VALUES (5000000000, 3)");
    eventually(() -> assertThat(seen.get()).containsExactlyInAnyOrder(1L, 5_000_000_000L));
    assertRefused(
            () -> rig.read(DeltaSource.of(table.options("versionAsOf=latest"), Integer.class)))
        .hasMessageContaining("column 'value' is BIGINT");

    ObjectNode metadata = table.actions("metaData").getLast();
    String swapped =
        metadata
            .get("schemaString")
            .asText()
            .replace("\"value\"", "\"old\"")
            .replace("\"other\"", "\"value\"");
    table.commit("{\"metaData\":" + metadata.put("schemaString", swapped) + "}");
    assertRefused(rig.run::awaitTermination)
        .hasMessageContaining("column 'value' was dropped or renamed");
  }

  @Test
  void commitsFromBeforeColumnMappingWasRemovedAreNotReadAsNulls() throws Exception {
    record Boxed(Long value) {}
    Spark.sql(
        "CREATE TABLE "
            + name
            + " (value BIGINT) USING delta TBLPROPERTIES (delta.columnMapping.mode = 'name')");
    Runnable define =
        () -> {
          rig.define().foreachSink("out", Boxed.class, row -> Objects.requireNonNull(row.value()));
          rig.pipeline.appendFlow(
              "rows",
              "out",
              rig.env.fromSource(
                  DeltaSource.of(table.options(), Boxed.class), noWatermarks(), "table"));
        };
    define.run();
    rig.start().stop();
    Spark.sql("INSERT INTO " + name + " VALUES (1)");
    Spark.sql("ALTER TABLE " + name + " SET TBLPROPERTIES (delta.columnMapping.mode = 'none')");
    define.run();
    assertRefused(rig.pipeline::run).hasMessageContaining("column mapping was removed");
    assertRefused(() ->
            rig.read(
                DeltaSource.of(table.options("startingVersion=1", "endingVersion=2"), Boxed.class)))
        .hasMessageContaining("column mapping was removed");
    assertReadAsSparkDoes();
  }

  @Test
  void norAreThoseOfAColumnThatCameAndLostItsMappingSinceTheStart() throws Exception {
    record Added(Long added) {}
    Spark.sql("CREATE TABLE " + name + " (value BIGINT) USING delta");
    for (String statement :
        List.of(
            "ALTER TABLE %s SET TBLPROPERTIES (delta.columnMapping.mode = 'name')",
            "ALTER TABLE %s ADD COLUMN added BIGINT",
            "INSERT INTO %s VALUES (1, 2)",
            "ALTER TABLE %s SET TBLPROPERTIES (delta.columnMapping.mode = 'none')")) {
      Spark.sql(statement.formatted(name));
    }
    assertRefused(() ->
            rig.read(
                DeltaSource.of(table.options("startingVersion=0", "endingVersion=3"), Added.class)))
        .hasMessageContaining("column mapping was removed");
  }
}
