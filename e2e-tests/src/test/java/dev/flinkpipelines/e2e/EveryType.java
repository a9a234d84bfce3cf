package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.runtime.typeutils.ExternalTypeInfo;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;

/**
 * Values at the edges of every type. Each is given as Java and as a literal that SQL parses, so
 * that a reader's answer is compared with something that never went through the sink.
 */
final class EveryType {
  record Value(Object java, String sql) {}

  record Column(String name, DataType type, List<Value> values) {
    Value in(int row) {
      return row < values.size() ? values.get(row) : new Value(null, "NULL");
    }
  }

  static final int ROWS = 8;
  static final List<Column> COLUMNS = columns();

  private EveryType() {}

  /** Returns the column {@code id} and then the given ones. */
  static DataStream<Row> rows(StreamExecutionEnvironment env, List<Column> columns) {
    DataType type =
        DataTypes.ROW(
            Stream.concat(
                    Stream.of(DataTypes.FIELD("id", DataTypes.BIGINT())),
                    columns.stream().map(column -> DataTypes.FIELD(column.name(), column.type())))
                .toList());
    List<Row> rows =
        IntStream.range(0, ROWS)
            .mapToObj(row ->
                Row.of(
                    Stream.concat(
                            Stream.of((Object) (long) row),
                            columns.stream().map(column -> column.in(row).java()))
                        .toArray()))
            .toList();
    Shared<List<Row>> shared = Shared.of(rows);
    return env.fromSequence(0, ROWS - 1)
        .setParallelism(1)
        .map(row -> shared.get().get(row.intValue()), ExternalTypeInfo.<Row>of(type))
        .setParallelism(1);
  }

  /** Returns the same rows as a query for Spark. */
  static String literals(List<Column> columns) {
    return IntStream.range(0, ROWS)
        .mapToObj(row ->
            "SELECT "
                + row
                + "L AS id, "
                + columns.stream()
                    .map(column -> column.in(row).sql() + " AS " + column.name())
                    .collect(joining(", ")))
        .collect(joining(" UNION ALL "));
  }

  private static List<Column> columns() {
    List<Column> columns =
        new ArrayList<>(
            List.of(
                parsed("bool", DataTypes.BOOLEAN(), "BOOLEAN", Boolean::valueOf, "true", "false"),
                parsed("i8", DataTypes.TINYINT(), "TINYINT", Byte::valueOf, "-128", "127"),
                parsed("i16", DataTypes.SMALLINT(), "SMALLINT", Short::valueOf, "-32768", "32767"),
                parsed(
                    "i32", DataTypes.INT(), "INT", Integer::valueOf, "-2147483648", "2147483647"),
                parsed(
                    "i64",
                    DataTypes.BIGINT(),
                    "BIGINT",
                    Long::valueOf,
                    "-9223372036854775808",
                    "9223372036854775807",
                    "9007199254740993"),
                parsed(
                    "f32",
                    DataTypes.FLOAT(),
                    "FLOAT",
                    Float::valueOf,
                    "1.0",
                    "NaN",
                    "0.1",
                    "0.7",
                    "-Infinity",
                    "3.4028235E38"),
                parsed(
                    "f64",
                    DataTypes.DOUBLE(),
                    "DOUBLE",
                    Double::valueOf,
                    "1.0",
                    "NaN",
                    "-0.1",
                    "4.9E-324",
                    "Infinity",
                    "1.0E300"),
                parsed(
                    "day",
                    DataTypes.DATE(),
                    "DATE",
                    LocalDate::parse,
                    "1969-12-31",
                    "2001-02-03",
                    "0001-01-01",
                    "9999-12-31"),
                parsed(
                    "instant",
                    DataTypes.TIMESTAMP_LTZ(6),
                    "TIMESTAMP",
                    Instant::parse,
                    "1969-12-31T23:59:59.123456Z",
                    "2001-02-03T04:05:06.000999Z",
                    "1900-01-01T00:00:00.500Z",
                    "9999-12-31T23:59:59.999999Z"),
                parsed(
                    "wall",
                    DataTypes.TIMESTAMP(6),
                    "TIMESTAMP_NTZ",
                    LocalDateTime::parse,
                    "1969-12-31T23:59:59.123456",
                    "2001-02-03T04:05:06.000999",
                    "2021-03-14T02:30:00"),
                new Column(
                    "text",
                    DataTypes.STRING(),
                    Stream.of(
                            "a/b%2F:c=d e+\n\"\\",
                            "é中😀",
                            "x".repeat(31) + "😀z" + "y".repeat(300),
                            "x".repeat(32) + "\uFFFF",
                            " ",
                            "..",
                            "\t#?")
                        .map(text ->
                            new Value(text, "CAST(" + hex(text.getBytes(UTF_8)) + " AS STRING)"))
                        .toList()),
                new Column(
                    "bytes",
                    DataTypes.BYTES(),
                    Stream.of(new byte[] {-1, 0}, new byte[0])
                        .map(bytes -> new Value(bytes, hex(bytes)))
                        .toList()),
                new Column(
                    "list",
                    DataTypes.ARRAY(DataTypes.INT()),
                    List.of(
                        new Value(new Integer[] {1, null}, "array(1, NULL)"),
                        new Value(new Integer[0], "array()"))),
                new Column(
                    "pairs",
                    DataTypes.MAP(DataTypes.INT(), DataTypes.ARRAY(DataTypes.STRING())),
                    List.of(
                        new Value(Map.of(1, new String[] {"a"}), "map(1, array('a'))"),
                        new Value(
                            Collections.singletonMap(2, null),
                            "map(2, CAST(NULL AS ARRAY<STRING>))"))),
                new Column(
                    "nested",
                    DataTypes.ROW(
                        DataTypes.FIELD("x", DataTypes.INT()),
                        DataTypes.FIELD("y", DataTypes.STRING())),
                    List.of(
                        new Value(
                            Row.of(1, null), "named_struct('x', 1, 'y', CAST(NULL AS STRING))")))));
    for (int precision = 1; precision <= 38; precision++) {
      int scale = precision / 3;
      BigDecimal most =
          new BigDecimal(BigInteger.TEN.pow(precision).subtract(BigInteger.ONE), scale);
      columns.add(
          parsed(
              "d" + precision,
              DataTypes.DECIMAL(precision, scale),
              "DECIMAL(%d, %d)".formatted(precision, scale),
              BigDecimal::new,
              most.toPlainString(),
              most.subtract(most.ulp()).toPlainString(),
              most.negate().toPlainString()));
    }
    return columns;
  }

  private static Column parsed(
      String name, DataType type, String sqlType, Function<String, Object> parse, String... texts) {
    return new Column(
        name,
        type,
        Arrays.stream(texts)
            .map(text -> new Value(parse.apply(text), "CAST('" + text + "' AS " + sqlType + ")"))
            .toList());
  }

  private static String hex(byte[] bytes) {
    return "X'" + HexFormat.of().formatHex(bytes) + "'";
  }
}
