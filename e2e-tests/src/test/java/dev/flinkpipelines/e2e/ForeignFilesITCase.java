package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compaction and upserts over files that other engines wrote. */
@Tag("interop")
class ForeignFilesITCase {
  private static final String[] OLD_CALENDAR = {
    "spark.sql.parquet.datetimeRebaseModeInWrite = LEGACY",
    "spark.sql.parquet.int96RebaseModeInWrite = LEGACY",
    "spark.sql.session.timeZone = America/Los_Angeles"
  };

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));
  private final String name = Spark.name(table);

  /** Inserts ten files of one row each. */
  private void insert(String columns, String... settings) throws IOException {
    Spark.sql(
        "INSERT INTO " + name + " SELECT id, " + columns + " FROM range(100, 110, 1, 10)",
        settings);
  }

  /** Appends a row that has only a value, and waits for the compaction that follows. */
  private void compact(int files) throws Exception {
    var feed = new Feed();
    rig.define(table.sink().autoCompact(true).build(), feed::in);
    rig.start();
    rig.commit(feed, 1);
    eventually(() -> assertThat(table.actions("remove")).hasSizeGreaterThanOrEqualTo(files));
    rig.run.stop();
  }

  private List<String> select(String columns, String... settings) throws IOException {
    return Spark.sql(
        "SELECT " + columns + " FROM " + name + " WHERE value >= 100 ORDER BY ALL", settings);
  }

  @Test
  void filesInTheOldCalendarAreLeftAloneAndTheOthersCompacted() throws Exception {
    Spark.sql("CREATE TABLE " + name + " (value BIGINT, day DATE, at TIMESTAMP) USING delta");
    insert("DATE'0001-01-01', TIMESTAMP'1500-06-15 00:00:00'", OLD_CALENDAR);
    List<String> legacy =
        table.actions("add").stream().map(add -> add.get("path").asText()).toList();
    insert("DATE'1500-06-15', TIMESTAMP'0001-01-01 00:00:00'");
    String columns = "value, unix_date(day), unix_micros(at)";
    List<String> before = select(columns);

    compact(2);

    assertThat(select(columns)).isEqualTo(before);
    assertThat(table.actions("remove"))
        .extracting(remove -> remove.get("path").asText())
        .doesNotContainAnyElementsOf(legacy);
  }

  public record Dated(LocalDate day, long value) {}

  @ParameterizedTest
  @ValueSource(strings = {"INT96", "TIMESTAMP_MICROS"})
  void anUpsertFindsAndKeepsValuesInTheOldCalendar(String encoding) throws Exception {
    Spark.sql(
        "CREATE TABLE "
            + name
            + " (value BIGINT, day DATE, at TIMESTAMP) USING delta TBLPROPERTIES"
            + " (delta.enableDeletionVectors = true)");
    Spark.sql(
        "INSERT INTO "
            + name
            + " VALUES (100, DATE'0001-01-01', TIMESTAMP'0001-01-01 00:00:00'), (100,"
            + " DATE'1500-06-15', TIMESTAMP'1880-06-15 01:02:03.000004')",
        Stream.concat(
                Stream.of(OLD_CALENDAR),
                Stream.of("spark.sql.parquet.outputTimestampType = " + encoding))
            .toArray(String[]::new));
    String columns = "unix_date(day), unix_micros(at)";
    List<String> before = select(columns);

    rig.write(
        table.sink().keys("day").build(),
        env ->
            env.fromData(
                new Dated(LocalDate.of(1, 1, 1), 101), new Dated(LocalDate.of(1500, 6, 15), 102)));

    assertThat(table.numbers()).containsExactly(101L, 102L);
    assertThat(select(columns)).isEqualTo(before);
  }

  @Test
  void aPartitionsTextIsCopied() throws Exception {
    Spark.sql(
        "CREATE TABLE "
            + name
            + " (value BIGINT, hour TIMESTAMP) USING delta PARTITIONED BY (hour) TBLPROPERTIES"
            + " (delta.enableDeletionVectors = true)");
    String zone = "spark.sql.session.timeZone = America/Los_Angeles";
    insert(
        "TIMESTAMP'2020-01-01 16:00:00'",
        zone,
        "spark.databricks.delta.write.utcTimestampPartitionValues = false");

    compact(10);
    rig.write(table.sink().keys("value").build(), env -> env.fromData(100L));

    assertThat(select("CAST(hour AS STRING)", zone))
        .hasSize(10)
        .allMatch(row -> row.contains("16:00:00"));
  }

  @Test
  void textIsNeitherDecodedNorPadded() throws Exception {
    Spark.sql(
        "CREATE TABLE "
            + name
            + " (value BIGINT, text STRING, code CHAR(4), codes ARRAY<CHAR(4)>) USING delta");
    insert(
        "CAST(X'61FF62' AS STRING), 'ab', array('c')",
        "spark.sql.legacy.charVarcharAsString = true");
    String columns = "hex(text), hex(code), hex(codes[0])";
    String unpadded = "spark.sql.readSideCharPadding = false";
    List<String> before = select(columns, unpadded);

    compact(10);

    assertThat(select(columns, unpadded))
        .isEqualTo(before)
        .allMatch(row -> row.matches(".*61FF62.*\"6162\".*"));
  }

  @Test
  void bitsAreKeptAndWhatWeCannotReadExactlyIsLeftAlone() throws Exception {
    table.define(
        Map.of(),
        Table.column("value", "long"),
        Table.column("x", "double"),
        Table.column("at", "timestamp"));
    String script =
        """
        import sys, json, os, struct, pyarrow as pa, pyarrow.parquet as pq
        nan = pa.Array.from_buffers(pa.float64(), 1, [None, pa.py_buffer(struct.pack("<Q", 0xFFF8000000000123))])
        for i in range(13):
            path = f"{sys.argv[1]}/{i}.parquet"
            at = pa.array([-2**54 if i == 2 else 1001], pa.timestamp("us" if i >= 2 else "ns", "UTC"))
            pq.write_table(pa.table({"value": [100 + i], "x": nan, "at": at}), path, use_deprecated_int96_timestamps=i == 0)
            print(json.dumps({"add": {"path": f"{i}.parquet", "partitionValues": {}, "size": os.path.getsize(path),
                                      "modificationTime": 0, "dataChange": True}}))
        """;
    table.commit(Programs.python(script, table.path()).lines().toArray(String[]::new));

    compact(2);

    assertThat(table.actions("remove"))
        .extracting(remove -> remove.get("path").asText())
        .doesNotContain("0.parquet", "1.parquet", "2.parquet");
    assertThat(
            Programs.python(
                """
                import sys, struct, pyarrow.parquet as pq
                print(*{struct.pack(">d", x).hex() for x in pq.read_table(sys.argv[1])["x"].drop_null().to_pylist()})
                """,
                table.path() + "/" + table.actions("add").getLast().get("path").asText()))
        .isEqualTo("fff8000000000123\n");
  }
}
