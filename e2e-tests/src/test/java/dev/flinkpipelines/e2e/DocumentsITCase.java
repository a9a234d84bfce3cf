package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.delta.DeltaSource;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeHint;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.BinaryVariantInternalBuilder;
import org.apache.flink.types.variant.Variant;
import org.apache.flink.util.function.FunctionUtils;
import org.apache.flink.util.function.FunctionWithException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Variants, Jackson's trees and maps of any objects. */
class DocumentsITCase {
  private static final String FIRST =
      "{\"a\":[1,2.5,null,\"x\\\"\"],\"big\":12345678901,\"id\":1,\"o\":{\"t\":true}}";
  private static final String SECOND = "{\"id\":\"two\"}";
  private static final TypeInformation<Map<String, Object>> MAP =
      new TypeHint<Map<String, Object>>() {}.getTypeInfo();

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  public record Event(
      long id, JsonNode node, Map<String, Object> map, Variant variant, List<JsonNode> list) {}

  public record Keyed(String id, Map<String, Object> payload) {}

  record Kind<T>(TypeInformation<T> type, FunctionWithException<String, T, IOException> parse) {
    DataStream<T> stream(StreamExecutionEnvironment env, String... texts) {
      return env.fromData(
          Stream.of(texts).map(FunctionUtils.uncheckedFunction(parse)).toList(), type);
    }

    @Override
    public String toString() {
      return type.getTypeClass().getName();
    }
  }

  private static Map<String, Object> map(String json) throws IOException {
    return Table.JSON.readValue(json, new TypeReference<>() {});
  }

  private static Variant variant(String json) throws IOException {
    return BinaryVariantInternalBuilder.parseJson(json, false);
  }

  static Stream<Kind<?>> kinds() {
    return Stream.of(
        new Kind<>(TypeInformation.of(JsonNode.class), Table.JSON::readTree),
        new Kind<>(
            TypeInformation.of(tools.jackson.databind.JsonNode.class),
            new tools.jackson.databind.ObjectMapper()::readTree),
        new Kind<>(
            TypeInformation.of(
                org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode.class),
            new org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper()
                ::readTree),
        new Kind<>(MAP, DocumentsITCase::map),
        new Kind<>(Types.VARIANT, DocumentsITCase::variant));
  }

  private <T> List<T> read(TypeInformation<T> type) throws Exception {
    return rig.read(DeltaSource.of(table.options("endingVersion=" + table.version()), type));
  }

  private static Event event() throws IOException {
    return new Event(
        1,
        Table.JSON.readTree(FIRST),
        map(FIRST),
        variant(SECOND),
        List.of(Table.JSON.readTree("null"), Table.JSON.readTree("[]")));
  }

  @ParameterizedTest
  @MethodSource("kinds")
  <T> void aDocumentIsKeyedByItsFieldsInEverySinkAndComesBack(Kind<T> kind) throws Exception {
    String topic = Broker.topic(1);
    SinkSpec kafka = Broker.sink(topic).json().keyColumns("id").build();
    rig.parallelism = 1;
    rig.define(
        table.sink().keys("id").build(), env -> kind.stream(env, "{\"id\":1}", SECOND, FIRST));
    rig.pipeline.foreachBatchSink(
        "handler", kind.type().getTypeClass(), batch -> batch.writeTo("json", kafka));
    rig.pipeline.appendFlow("handled", "handler", kind.stream(rig.env, SECOND, FIRST));
    rig.pipeline.run();
    assertThat(Broker.compacted(topic)).isEqualTo(Map.of("1", FIRST, "two", SECOND));
    assertThat(read(kind.type()))
        .containsExactlyInAnyOrder(kind.parse().apply(FIRST), kind.parse().apply(SECOND));
  }

  @Test
  void documentsCanBeFields() throws Exception {
    String topic = Broker.topic(1);
    Event event = event();
    rig.write(
        table.sink().build(), env -> env.fromData(event, new Event(2, null, null, null, null)));
    rig.write(
        Broker.sink(topic).json().keyColumns("variant").headerColumns("node.o.t").build(),
        env -> env.fromData(event));
    assertThat(read(TypeInformation.of(Event.class)))
        .containsExactlyInAnyOrder(event, new Event(2, null, null, null, null));
    assertThat(Broker.compacted(topic))
        .isEqualTo(
            Map.of(
                SECOND,
                "{\"id\":1,\"node\":%s,\"map\":%s,\"variant\":%s,\"list\":[null,[]]}"
                    .formatted(FIRST, FIRST, SECOND)));
    assertThat(Broker.records(topic).getFirst().headers().lastHeader("node.o.t").value())
        .asString()
        .isEqualTo("true");
  }

  @Test
  void documentsPassThroughTablesQueriesAndCdc() throws Exception {
    Pipeline pipeline = rig.defineWithTables();
    pipeline.streamingTable("bronze", Map.of("partitionBy", "payload.id"));
    pipeline.appendFlow(
        "bronze",
        "bronze",
        rig.env.fromData(new Keyed("a", map(FIRST)), new Keyed("a", map(SECOND))));
    pipeline.materializedView("copy", "SELECT id, payload FROM bronze WHERE `payload.id` = 'two'");
    pipeline.streamingTable("history");
    Map<String, Object> reordered = new TreeMap<>(map(FIRST)).descendingMap();
    pipeline
        .autoCdcFlow(
            "history",
            "history",
            rig.env
                .fromData(
                    new Keyed("1", map(FIRST)), new Keyed("2", new LinkedHashMap<>(reordered)))
                .map(
                    row -> Row.of(0, row.id(), row.payload()),
                    Types.ROW_NAMED(
                        new String[] {"k", "seq", "payload"}, Types.INT, Types.STRING, MAP)))
        .keys("k")
        .sequenceBy("seq")
        .trackHistory("payload")
        .storedAsScdType(2);
    pipeline.runAvailable();
    assertThat(
            rig.read(
                DeltaSource.of(
                    rig.table("copy").options("endingVersion=" + rig.table("copy").version()),
                    Keyed.class)))
        .containsExactly(new Keyed("a", map(SECOND)));
    assertThat(
            rig.table("history")
                .actions("commitInfo")
                .getLast()
                .at("/operationMetrics/numTargetRowsInserted")
                .asText())
        .isEqualTo("1");
  }

  @Test
  void whatAVariantCannotHoldIsAReject() throws Exception {
    try (var bad = new MemorySink<QuarantinedRow>()) {
      rig.parallelism = 1;
      rig.define(
              table.sink().partitionBy("payload.id").build(),
              env ->
                  env.fromData(0, 1, 2, 3, 4)
                      .map(kind -> {
                        Map<String, Object> payload =
                            new HashMap<>(Map.of(kind == 0 ? "other" : "id", 1));
                        payload.put(
                            "odd",
                            switch (kind) {
                              case 1 -> new BigInteger("1".repeat(39));
                              case 2 ->
                                  Stream.<Object>iterate(
                                          1, inner -> new ArrayList<>(List.of(inner)))
                                      .skip(200)
                                      .findFirst()
                                      .orElseThrow();
                              case 3 -> new BitSet();
                              default -> Instant.EPOCH;
                            });
                        return new Keyed("" + kind, payload);
                      }))
          .quarantineRejects("bad");
      rig.pipeline.createSink("bad", bad.spec());
      rig.pipeline.run();
      assertThat(bad.rows())
          .extracting(QuarantinedRow::reason)
          .satisfiesExactly(
              reason -> assertThat(reason).contains("no field for the column 'payload.id'"),
              reason -> assertThat(reason).contains("column 'payload'", "more than 38 digits"),
              reason -> assertThat(reason).contains("more than 200 levels"),
              reason -> assertThat(reason).contains("java.util.BitSet"));
    }
    assertThat(read(TypeInformation.of(Keyed.class)))
        .containsExactly(new Keyed("4", Map.of("id", 1, "odd", Instant.EPOCH)));
  }

  @Test
  void aTableCannotBeKeyedByAWholeDocument() {
    rig.define(table.sink().keys("payload").build(), env -> env.fromData(new Keyed("a", null)));
    assertRefused(rig.pipeline::validate).hasMessageContaining("as in 'payload.id'");
  }

  @Tag("interop")
  @Test
  void sparkReadsOurVariantsAndWeItsOwn() throws Exception {
    Map<String, Object> typed =
        new HashMap<>(
            Map.of(
                "id",
                3,
                "at",
                Instant.parse("2024-02-29T01:02:03.000004Z"),
                "day",
                LocalDate.of(2024, 2, 29),
                "wall",
                LocalDateTime.of(2024, 2, 29, 1, 2),
                "price",
                new BigDecimal("1E+3"),
                "raw",
                new byte[] {1}));
    rig.write(
        table.sink().keys("payload.id").build(),
        env ->
            env.fromData(
                new Keyed("old", typed),
                new Keyed(
                    "first", FunctionUtils.uncheckedFunction(DocumentsITCase::map).apply(FIRST))));
    rig.write(
        table.sink().keys("payload.id").build(), env -> env.fromData(new Keyed("typed", typed)));
    assertThat(
            Spark.sql(
                "SELECT to_json(payload) = to_json(parse_json('"
                    + FIRST.replace("\\", "\\\\")
                    + "')) AS same FROM "
                    + Spark.name(table)
                    + " WHERE id = 'first'"))
        .containsExactly("{\"same\":true}");
    assertThat(
            Spark.sql(
                "SELECT id, schema_of_variant(payload) AS kind, variant_get(payload, '$.at',"
                    + " 'timestamp') = TIMESTAMP '2024-02-29 01:02:03.000004' AS at FROM "
                    + Spark.name(table)
                    + " WHERE `payload.id` = '3'"))
        .containsExactly(
            "{\"id\":\"typed\",\"kind\":\"OBJECT<at: TIMESTAMP, day: DATE, id: BIGINT, price:"
                + " DECIMAL(4,0), raw: BINARY, wall: TIMESTAMP_NTZ>\",\"at\":true}");
    Spark.sql(
        "INSERT OVERWRITE "
            + Spark.name(table)
            + " VALUES ('spark', parse_json('"
            + SECOND
            + "'), 'two')");
    assertThat(read(TypeInformation.of(Keyed.class)))
        .containsExactly(new Keyed("spark", map(SECOND)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "sequenced", "cdc"})
  void aDeleteNeedsOnlyTheFieldOfItsKey(String how) throws Exception {
    TypeInformation<Row> type = Types.ROW_NAMED(new String[] {"seq", "payload"}, Types.INT, MAP);
    List<Row> changes =
        List.of(
            Row.of(1, map("{\"id\":1,\"day\":5}")),
            Row.of(1, map("{\"id\":2,\"day\":5}")),
            Row.ofKind(RowKind.DELETE, 2, map("{\"id\":1}")));
    DeltaSink sink = table.sink().keys("payload.id").partitionBy("payload.day");
    rig.parallelism = 1;
    rig.define()
        .createSink("out", (how.equals("sequenced") ? sink.sequenceBy("seq") : sink).build());
    if (how.equals("cdc")) {
      rig.pipeline
          .autoCdcFlow("rows", "out", rig.env.fromData(changes, type))
          .keys("payload.id")
          .sequenceBy("seq");
    } else {
      rig.pipeline.updateFlow("rows", "out", rig.env.fromData(changes, type));
    }
    rig.pipeline.run();
    assertThat(read(type))
        .extracting(row -> row.getField("payload"))
        .containsExactly(Map.of("id", 2, "day", 5));
  }

  @Test
  void documentsSurviveAChangeFeedCompactionAndLogCheckpoints() throws Exception {
    var feed = new Feed();
    rig.parallelism = 1;
    rig.define(
        table
            .sink()
            .keys("id")
            .option("delta.enableChangeDataFeed", "true")
            .option("delta.checkpointInterval", "5")
            .build(),
        env ->
            feed.in(env)
                .map(n ->
                    new Keyed(
                        "" + (n % 2 == 0 ? 0 : n), new HashMap<>(Map.of("n", n.intValue())))));
    rig.start();
    for (int rows = 2; rows <= 24; rows += 2) {
      rig.commit(feed, rows);
    }
    Rig.eventually(() -> {
      assertThat(table.actions("commitInfo"))
          .anyMatch(commit -> commit.get("operation").asText().equals("OPTIMIZE"));
      assertThat(table.checkpoints()).isNotEmpty();
    });
    rig.run.stop();
    assertThat(read(TypeInformation.of(Keyed.class)))
        .hasSize(13)
        .contains(new Keyed("0", Map.of("n", 22)), new Keyed("1", Map.of("n", 1)));
    assertThat(
            rig.read(
                DeltaSource.of(
                    table.options("readChangeFeed=true", "startingVersion=2", "endingVersion=2"),
                    Types.ROW_NAMED(new String[] {"payload"}, MAP))))
        .extracting(Row::toString)
        .containsExactlyInAnyOrder("-U[{n=0}]", "+U[{n=2}]", "+I[{n=3}]");
  }

  @Test
  void aTimeOfDayFromJdbcIsText() throws Exception {
    String times = Broker.topic(1);
    rig.write(
        Broker.sink(times).json().build(),
        env ->
            env.fromSequence(0, 0)
                .<Map<String, Object>>map(
                    _ -> new HashMap<>(Map.of("at", java.sql.Time.valueOf("10:15:30"))))
                .returns(new TypeHint<>() {}));
    assertThat(Broker.values(times)).containsExactly("{\"at\":\"10:15:30\"}");
  }
}
