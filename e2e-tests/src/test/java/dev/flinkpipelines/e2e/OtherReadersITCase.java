package dev.flinkpipelines.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.kafka.KafkaSink;
import java.util.List;
import java.util.TimeZone;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Spark, delta-rs and librdkafka read what the sinks wrote. */
@Tag("interop")
class OtherReadersITCase {
  /** Compares each table with Parquet files that Spark wrote from literals, whole and filtered. */
  private static final String DELTA_RS =
      """
      import sys, deltalake, pyarrow as pa, pyarrow.dataset as ds, pyarrow.parquet as pq
      table, expected = deltalake.DeltaTable(sys.argv[1]), pq.read_table(sys.argv[2]).sort_by("id")
      dataset = table.to_pyarrow_dataset()
      actual = dataset.to_table().sort_by("id")
      for name in expected.column_names:
          column = expected[name].cast(actual[name].type)
          assert repr(actual[name].to_pylist()) == repr(column.to_pylist()), name
          whole = ds.dataset(pa.table({"id": expected["id"], name: column}))
          field = ds.field(name)
          values = [] if pa.types.is_nested(column.type) else [v for v in column if v.is_valid and v.as_py() == v.as_py()]
          for test in [field.is_null()] + [f for v in values for f in (field == v, field > v, field < v)]:
              ids = lambda source: sorted(source.to_table(columns=["id"], filter=test)["id"].to_pylist())
              assert ids(dataset) == ids(whole), (str(test), ids(dataset), ids(whole))
      print("same")
      """;

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  private void assertBothReadersAgree(List<EveryType.Column> columns) throws Exception {
    String expected = "parquet.`" + rig.path("expected") + "`";
    Spark.sql("SET spark.sql.parquet.outputTimestampType = TIMESTAMP_MICROS");
    Spark.sql(
        "INSERT OVERWRITE DIRECTORY '"
            + rig.path("expected")
            + "' USING parquet SELECT /*+ COALESCE(1) */ * FROM ("
            + EveryType.literals(columns)
            + ")");
    String row =
        "SELECT id, "
            + columns.stream()
                .map(column ->
                    column.name().matches("instant|wall")
                        ? "CAST(%1$s AS STRING) AS %1$s".formatted(column.name())
                        : column.name())
                .collect(joining(", "))
            + " FROM ";
    assertThat(Spark.sql(row + Spark.name(table)))
        .containsExactlyInAnyOrderElementsOf(Spark.sql(row + expected));

    for (EveryType.Column column : columns) {
      if (column.type().getChildren().isEmpty()
          && column.name().matches("[^d].*|day|d(1|9|10|18|19|38)")) {
        List<String> tests =
            Stream.concat(
                    Stream.of(" IS NULL"),
                    column.values().stream()
                        .flatMap(value -> Stream.of(" = " + value.sql(), " > " + value.sql())))
                .toList();
        Function<String, String> query =
            source ->
                IntStream.range(0, tests.size())
                    .mapToObj(i ->
                        "SELECT id + "
                            + 100 * i
                            + " FROM "
                            + source
                            + " WHERE "
                            + column.name()
                            + tests.get(i))
                    .collect(joining(" UNION ALL "));
        assertThat(Spark.numbers(query.apply(Spark.name(table))))
            .as(column.name())
            .isEqualTo(Spark.numbers(query.apply("(" + EveryType.literals(List.of(column)) + ")")));
      }
    }
    assertThat(Programs.python(DELTA_RS, table.path(), rig.path("expected"))).contains("same");
  }

  @Test
  @Timeout(600)
  void everyTypeReadsBackWithAndWithoutDataSkipping() throws Exception {
    rig.write(
        table.sink().maxRecordsPerFile(2).option("delta.dataSkippingNumIndexedCols", "-1").build(),
        env -> EveryType.rows(env, EveryType.COLUMNS));
    assertBothReadersAgree(EveryType.COLUMNS);
  }

  @Test
  @Timeout(600)
  void partitionValuesReadBackUnchangedFromAWriterThatIsNotInUtc() throws Exception {
    List<EveryType.Column> columns =
        EveryType.COLUMNS.stream()
            .filter(column -> column.name().matches("text|instant|wall|day|bool|i64|d2"))
            .toList();
    TimeZone zone = TimeZone.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone("America/Los_Angeles"));
    try {
      rig.write(
          table
              .sink()
              .partitionBy(columns.stream().map(EveryType.Column::name).toArray(String[]::new))
              .build(),
          env -> EveryType.rows(env, columns));
    } finally {
      TimeZone.setDefault(zone);
    }
    assertBothReadersAgree(columns);
  }

  /** A reader that knows nothing of NaN counts must not skip a NaN by its neighbours' bounds. */
  @Test
  void aFilterFindsNanWhateverIsBesideIt() throws Exception {
    for (Double[] file :
        List.of(
            new Double[] {1.0, Double.NaN},
            new Double[] {0.5, Double.NaN, 1.0},
            new Double[] {Double.NaN})) {
      rig.parallelism = 1;
      rig.write(table.sink().build(), env -> env.fromData(file));
    }

    for (String test : List.of("value > 5", "value = double('NaN')")) {
      assertThat(Spark.numbers("SELECT count(value) FROM " + Spark.name(table) + " WHERE " + test))
          .as(test)
          .containsExactly(3L);
    }
    assertThat(
            Programs.python(
                """
                import sys, deltalake, pyarrow.dataset as ds
                rows = deltalake.DeltaTable(sys.argv[1]).to_pyarrow_dataset()
                print(*(rows.to_table(filter=test).num_rows for test in (ds.field("value").is_nan(), ds.field("value") < 0.7)))
                """,
                table.path()))
        .isEqualTo("3 1\n");
  }

  @Test
  void jsonEqualsSparksApartFromTheMicroseconds() throws Exception {
    String topic = Broker.topic(1);
    rig.write(Broker.sink(topic).json().build(), env -> EveryType.rows(env, EveryType.COLUMNS));
    assertThat(Broker.values(topic).get(0)).contains("\"1969-12-31T23:59:59.123456Z\"");
    assertThat(
            Broker.values(topic).stream()
                .map(json -> json.replaceAll("(:\\d\\d\\.\\d{3})\\d{3}", "$1")))
        .containsExactlyElementsOf(
            Spark.sql("SELECT * FROM (" + EveryType.literals(EveryType.COLUMNS) + ") ORDER BY id"));
  }

  @Test
  void librdkafkaReadsKeysHeadersPartitionsAndTombstones() throws Exception {
    String topic = Broker.topic(3);
    rig.write(
        KafkaSink.servers(Broker.KAFKA.servers()).build(),
        env -> env.fromData(KafkaITCase.messages(topic, Broker.topic(1))));
    assertThat(
            Programs.python(
                """
                import sys, confluent_kafka as k
                consumer = k.Consumer({"bootstrap.servers": sys.argv[1], "group.id": "unused", "enable.auto.commit": False})
                consumer.assign([k.TopicPartition(sys.argv[2], p, k.OFFSET_BEGINNING) for p in range(3)])
                for m in consumer.consume(2, 30): print(m.partition(), m.key(), m.value(), m.headers())
                """,
                Broker.KAFKA.servers(),
                topic))
        .isEqualTo(
            """
            2 b'k' b'\\xc3\\xa9' [('h', b'1'), ('g', None), ('h', b'2')]
            2 b'k' None None
            """);
  }
}
