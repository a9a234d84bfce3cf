package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Table.column;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Flow;
import dev.flinkpipelines.delta.DeltaSink;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An upsert tells rows apart by the values that the table will hold, and drops no value. */
class StoredKeysITCase {
  private static final TypeInformation<Row> TEXTS =
      Types.ROW_NAMED(new String[] {"id", "value"}, Types.STRING, Types.STRING);
  private static final TypeInformation<Row> REGIONS =
      Types.ROW_NAMED(new String[] {"id", "region", "value"}, Types.LONG, Types.STRING, Types.LONG);

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));
  private final Table quarantine = new Table(rig.path("quarantine"));

  private Flow<Row> defineChanges(DeltaSink sink, TypeInformation<Row> type, Row... changes) {
    rig.define().storage(rig.path("storage-" + UUID.randomUUID())).createSink("out", sink.build());
    return rig.pipeline.updateFlow("rows", "out", rig.env.fromData(type, changes));
  }

  private void apply(DeltaSink sink, TypeInformation<Row> type, Row... changes) throws Exception {
    defineChanges(sink, type, changes);
    rig.pipeline.run();
  }

  @Test
  void anEmptyPartitionValueIsOneKey() throws Exception {
    DeltaSink sink = table.sink().keys("id", "region").partitionBy("region");

    apply(sink, REGIONS, Row.of(1L, "", 1L));
    apply(sink, REGIONS, Row.of(1L, "", 2L));
    assertThat(table.numbers()).containsExactly(2L);

    apply(sink, REGIONS, Row.of(1L, "", 3L), Row.of(1L, "east", 4L));
    assertThat(table.numbers()).containsExactly(3L, 4L);

    apply(sink, REGIONS, Row.ofKind(RowKind.DELETE, 1L, "", 3L));
    assertThat(table.numbers()).containsExactly(4L);
  }

  @Test
  void textIsSequencedAsTheNumberThatIsStored() throws Exception {
    table.defineKeyed(column("id", "long"), column("value", "long"));

    rig.write(
        table.sink().keys("id").sequenceBy("value").build(),
        env -> env.fromData(TEXTS, Row.of("1", "9"), Row.of("1", "10")));

    assertThat(table.numbers()).containsExactly(10L);
  }

  @Test
  void everySpellingOfAKeyGoesToOneWriter() throws Exception {
    table.defineKeyed(column("id", "long"), column("value", "long"));
    rig.parallelism = 4;

    apply(
        table.sink().keys("id"),
        TEXTS,
        IntStream.range(0, 400)
            .mapToObj(n ->
                Row.of(List.of("%d", "0%d", " %d", "+%d").get(n % 4).formatted(n / 4), "" + n % 4))
            .toArray(Row[]::new));

    assertThat(table.numbers()).hasSize(100).containsOnly(3L);
  }

  @Test
  void timesThatDifferBelowAMicrosecondAreOneKey() throws Exception {
    rig.parallelism = 4;

    apply(
        table.sink().keys("at"),
        Types.ROW_NAMED(new String[] {"at", "value"}, Types.INSTANT, Types.LONG),
        LongStream.range(0, 400)
            .mapToObj(n -> Row.of(Instant.ofEpochSecond(n / 4, n % 4), n % 4))
            .toArray(Row[]::new));

    assertThat(table.numbers()).hasSize(100).containsOnly(3L);
  }

  @Test
  void aDeleteWhoseKeyCannotBeStoredIsQuarantined() throws Exception {
    table.defineKeyed(column("id", "long"), column("value", "long"));
    defineChanges(
            table.sink().keys("id"),
            TEXTS,
            Row.of("x", "1"),
            Row.ofKind(RowKind.DELETE, "x", "1"),
            Row.ofKind(RowKind.DELETE, null, "1"),
            Row.of("1", "2"),
            Row.of("2", "3"),
            Row.ofKind(RowKind.DELETE, "2", "not a number"))
        .quarantineRejects("bad");
    rig.pipeline.createSink("bad", quarantine.sink().build());

    rig.pipeline.run();

    assertThat(table.numbers()).containsExactly(2L);
    assertThat(quarantine.rows())
        .hasSize(3)
        .allSatisfy(row -> assertThat(row.get("reason")).asString().contains("'id'"));
  }

  @Test
  void changesAreNotSequencedAsTextForATableOfNumbers() throws Exception {
    table.defineKeyed(column("id", "long"), column("value", "long"));
    defineChanges(
        table.sink().keys("id").sequenceBy("value"), TEXTS, Row.of("1", "9"), Row.of("1", "10"));

    assertRefused(rig.pipeline::run)
        .hasMessageContainingAll("'rows'", "'out'", "would not agree on the order");
  }

  @Test
  void aKeyWithACollationIsRefused() throws Exception {
    table.defineKeyed(
        column("id", "string", true, "{\"__COLLATIONS\":{\"id\":\"spark.UTF8_LCASE\"}}"),
        column("value", "long"));

    assertRefused(() -> apply(table.sink().keys("id"), TEXTS, Row.of("a", "1"), Row.of("A", "2")))
        .hasMessageContainingAll("'id'", "UTF8_LCASE");
    assertThat(table.rows()).isEmpty();
  }

  @Test
  void aSequenceThatIsStoredAsBytesIsRefused() throws Exception {
    table.defineKeyed(column("id", "long"), column("value", "binary"));

    assertRefused(() ->
            rig.write(
                table.sink().keys("id").sequenceBy("value").build(),
                env -> env.fromData(TEXTS, Row.of("1", "a"))))
        .hasMessageContainingAll("'value'", "sequenceBy");
  }

  @Test
  void aFractionIsNotCutToFitAnInteger() throws Exception {
    table.define(Map.of(), column("value", "long"));
    rig.define(table.sink().build(), env -> env.fromData(9.99, 9.0)).quarantineRejects("bad");
    rig.pipeline.createSink("bad", quarantine.sink().build());

    rig.pipeline.run();

    assertThat(table.numbers()).containsExactly(9L);
    assertThat(quarantine.rows())
        .singleElement()
        .satisfies(row -> assertThat(row.get("reason")).asString().contains("'value'", "fraction"));
  }

  @Test
  void aColumnThatTheFlowLacksKeepsItsValue() throws Exception {
    apply(
        table.sink().keys("id").partitionBy("region"),
        REGIONS,
        LongStream.range(1, 6).mapToObj(id -> Row.of(id, "region " + id, 0L)).toArray(Row[]::new));

    apply(
        table.sink().keys("id"),
        TEXTS,
        Row.of("1", "10"),
        Row.ofKind(RowKind.UPDATE_BEFORE, "2", "0"),
        Row.of("6", "60"),
        Row.ofKind(RowKind.UPDATE_AFTER, "2", "20"),
        Row.ofKind(RowKind.DELETE, "3", "0"),
        Row.of("3", "30"),
        Row.ofKind(RowKind.DELETE, "4", "0"));

    assertThat(table.rows())
        .map(row -> row.get("id") + " " + row.get("value") + " " + row.get("region"))
        .containsExactlyInAnyOrder(
            "1 10 region 1", "2 20 region 2", "3 30 null", "5 0 region 5", "6 60 null");
  }

  @Test
  void aFieldThatTheFlowLacksKeepsItsValue() throws Exception {
    Function<String[], TypeInformation<Row>> having =
        fields ->
            Types.ROW_NAMED(
                new String[] {"id", "address"},
                Types.LONG,
                Types.ROW_NAMED(
                    fields,
                    Collections.nCopies(fields.length, Types.STRING)
                        .toArray(TypeInformation<?>[]::new)));
    apply(
        table.sink().keys("id"),
        having.apply(new String[] {"city", "zip"}),
        Row.of(1L, Row.of("Oslo", "0150")),
        Row.of(2L, Row.of("Rome", "00118")));

    apply(
        table.sink().keys("id"),
        having.apply(new String[] {"City"}),
        Row.of(1L, Row.of("Bergen")),
        Row.of(2L, null));

    assertThat(table.rows())
        .map(row -> row.get("address"))
        .containsExactlyInAnyOrder(Map.of("city", "Bergen", "zip", "0150"), null);
  }

  /** The join deletes and inserts a row when its match arrives, which is only an update. */
  @Test
  void anOuterJoinKeepsTheColumnsThatItLacks() throws Exception {
    apply(table.sink().keys("id"), REGIONS, Row.of(0L, "east", 0L));
    var left = new Feed();
    var right = new Feed();
    rig.define();
    var sql = StreamTableEnvironment.create(rig.env);
    sql.createTemporaryView(
        "l",
        sql.fromDataStream(
                rig.env.fromSource(left, WatermarkStrategy.noWatermarks(), "left", Types.LONG))
            .as("n"));
    sql.createTemporaryView("r", sql.fromDataStream(right.in(rig.env)).as("n"));
    rig.pipeline.createSink("out", table.sink().keys("id").build());
    rig.pipeline.updateFlow(
        "rows",
        "out",
        sql.sqlQuery("SELECT l.n AS id, r.n + 7 AS `value` FROM l LEFT JOIN r ON l.n = r.n"));
    rig.start();

    rig.checkpoint(left.upTo(1));
    rig.checkpoint(right.upTo(1));
    rig.run.stop();

    assertThat(table.rows()).containsExactly(Map.of("id", 0L, "region", "east", "value", 7L));
  }

  @Test
  void textIsSequencedByItsBytesWithinACheckpointToo() throws Exception {
    rig.parallelism = 1;
    // UTF-16 has these two the other way round.
    rig.write(
        table.sink().keys("id").sequenceBy("value").build(),
        env -> env.fromData(TEXTS, Row.of("1", "😀"), Row.of("1", "Ａ")));
    assertThat(table.lines()).containsExactly("[1, 😀]");
  }
}
