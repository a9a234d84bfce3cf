package dev.flinkpipelines.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.expression.Expression;
import dev.flinkpipelines.internal.expression.RowColumns;
import dev.flinkpipelines.row.RowMapper;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Spark judges each value, and each failure, of the expressions that constraints and generated
 * columns may use.
 */
@Tag("interop")
class SparkExpressionsITCase {
  @RegisterExtension final Rig rig = new Rig();

  public record Inner(Integer n, String text) {}

  public record Sample(
      int id,
      Byte b,
      Short h,
      Integer i,
      Long l,
      Float f,
      Double d,
      @DataTypeHint("DECIMAL(10, 2)") BigDecimal m,
      BigDecimal w,
      String s,
      String p,
      Boolean o,
      LocalDate day,
      Instant ts,
      LocalDateTime ntz,
      Inner st,
      List<Integer> arr) {}

  private static final List<String> TEXTS =
      List.of(
          "",
          " ",
          "1",
          " 12 ",
          "-7",
          "+3",
          "1.0",
          "1.5",
          ".5",
          "1e2",
          "1d",
          "0x10",
          "99999999999999999999",
          "127",
          "128",
          "١",
          "NaN",
          "inf",
          "-Infinity",
          "true",
          " No ",
          "t",
          "2024",
          "2024-2",
          "2024-02-29",
          "2023-02-29",
          "2024-2-9 7",
          "2024-02-09T07:08",
          "2024-02-09 07:08:09",
          "2024-02-09 07:08:09.",
          "2024-02-09T07:08:09.1234567Z",
          "2024-02-09 07:08:09+05:30",
          "2024-02-09 07:08:09 -8:00",
          "2024-03-10 02:30:00 America/New_York",
          "2024-02-09 07:08:09 PST",
          "2024-02-09 24:00:00",
          "2024-02-09 07:08Z",
          "2024-02-09x",
          "2024-02-09 x",
          "2024-02-09T",
          "24-02-09",
          "+12024-01-01",
          "-0001-01-01",
          "2024/02/09",
          "abc",
          "a%c",
          "a_c",
          "a\\c",
          "ABC\n",
          "a😀c",
          "ａ",
          "😀",
          "straße İ",
          "it's",
          "  pad  ");

  private static final String EXPRESSIONS =
      """
      i > 0 AND l < 5 OR NOT o; ! o; o AND i IS NULL; o OR NULL; o IS TRUE; o IS NOT FALSE; i IS NOT NULL; arr IS NULL; st IS NULL
      i IS DISTINCT FROM l; d IS NOT DISTINCT FROM f; i = 1 = o; o < TRUE; i == 1; i != 1; NOT i BETWEEN - 1 AND 7 AND o
      i IN ( 1 , - 1 , 7 ); i NOT IN (1, NULL); s IN ('abc', '1'); m IN (1, 2.5); i IN (1, 2.5, 7L); d IN (0, 1.5); day IN ('2024-02-29', DATE '1970-01-01')
      i BETWEEN 0 AND 100; m NOT BETWEEN - 1.5 AND l; day BETWEEN '2000-01-01' AND '2030-01-01'; ts BETWEEN day AND ntz; f BETWEEN 0.1 AND 1.5
      s < p; s >= 'ａ'; s <=> p; s = o; s < day; s = ts; s = ntz; day < ts; day = ntz; ts > '2024-02-29'; f = 0.1; f = 0.1F; d > 1e10; w > 0; w = 1.5
      ts >= TIMESTAMP '2024-02-29 12:00:00+01:00'; ntz < TIMESTAMP_NTZ '2024-02-29 12:00:00'; st . n > 0; `st`.`TEXT` = s; ST.n + 1
      s LIKE 'a%'; s LIKE 'a_c'; s NOT LIKE '%c'; s LIKE 'a\\%c'; s LIKE 'a\\_c'; s LIKE 'a\\\\\\\\c'; s LIKE 'a/%c' ESCAPE '/'; s LIKE '%'; s LIKE ''; s LIKE 'ABC_'
      s LIKE '%2%0%-%9'; s LIKE '_'; i LIKE '-%'; s = 'it\\'s'; s = "it's"; s = 'a' 'bc'; s = 'ABC\\n'; s = '\\u0061bc'
      - i; - b; - l; - m; - d; + h; abs(i); abs(b); abs(m); abs(f); - - 1; 1 - - 1; 2147483648 + i; -2147483648 + i; 1Y + b; 1S * h; 1.5BD * i; 1D / i; 1e-2 * m
      m * 100; m + 1; m / 3; 1 / m; m % 7; w * 2; w / 3; w * 1.1; w + 0.001; m * m * m * m; (i + l) * 2 - h / 4 % 3; 0.10 + 0.005; 100.0; 0.0; 9223372036854775808; i + NULL
      day + 1; day - i; day + b; i::STRING; s::INT + 1; CAST(ts AS BIGINT); CAST(ts AS INT); CAST(i AS TIMESTAMP); CAST(l AS TIMESTAMP)
      year(day); quarter(day); month(ts); day(ntz); dayofmonth(s); dayofweek(day); weekday(ts); dayofyear(day); weekofyear(day); hour(ts); minute(ntz); second(ts); hour(day); hour(s); YEAR(ts)
      extract(YEAR FROM ts); extract(week FROM day); extract(dow FROM day); extract(doy FROM ntz); extract(SECOND FROM ts); date_part('month', ts); date_part('HOUR', ntz)
      date_trunc('YEAR', ts); date_trunc('quarter', ts); date_trunc('MM', ntz); date_trunc('week', day); date_trunc('DAY', ts); date_trunc('hour', ts); date_trunc('minute', s)
      date_trunc('second', ts); date_trunc('millisecond', ts); date_trunc('microsecond', ts); trunc(day, 'year'); trunc(ts, 'MONTH'); trunc(day, 'week'); trunc(day, 'quarter')
      date_format(ts, 'yyyy-MM'); date_format(ts, 'yyyy-MM-dd-HH'); date_format(day, 'yyyyMMdd'); date_format(ntz, 'y/M/d h:m:s a'); date_format(ts, 'yy MMM MMMM E EEEE')
      date_format(ts, "yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'"); date_format(ts, 'D DDD Q QQQ kk KK S SSSSSSSSS'); date_format(s, "yyyy 'year'"); to_date(ts); to_date(s); date(ntz)
      substring(s, 1, 2); substring(s, 0, 2); substr(s, -2); substring(s, - 5, 3); substring(s, i, b); substring(s, i); substring(s FROM 2 FOR 1); substring(s, 2, -1); substring(l, 1, 3); substring(day, 1, 7)
      length(s); upper(s); lower(s); trim(s); concat(s, '-', i); s || p || day; coalesce(i, l, 0); coalesce(s, 'none'); coalesce(m, 0); coalesce(day, ts)
      CASE WHEN i > 0 THEN 'up' WHEN i < 0 THEN 'down' END; CASE i WHEN 1 THEN m ELSE l END; CASE WHEN i = 0 THEN 0 ELSE 10 / i END; i /* why */ > 0
      """;

  private static List<String> expressions() {
    List<String> all =
        new ArrayList<>(Stream.of(EXPRESSIONS.split("[;\n]")).map(String::strip).toList());
    List<String> numbers = List.of("b", "i", "l", "f", "d", "m", "w", "s");
    for (String left : numbers) {
      for (String right : numbers) {
        for (String sign : List.of("+", "-", "*", "/", "%", "DIV", "<", "=")) {
          boolean isInexact = (left + right).matches(".*[fd].*|s[mw]|[mw]s");
          if (!(left + right).equals("ss") && !(sign.equals("DIV") && isInexact)) {
            all.add(left + " " + sign + " " + right);
          }
        }
      }
    }
    for (String from : List.of("b", "i", "l", "f", "d", "m", "w", "s", "o")) {
      Stream.of(
              "BOOLEAN",
              "TINYINT",
              "INT",
              "LONG",
              "FLOAT",
              "DOUBLE",
              "DECIMAL",
              "DECIMAL(20, 10)",
              "STRING")
          .forEach(to -> all.add("CAST(" + from + " AS " + to + ")"));
    }
    for (String from : List.of("s", "day", "ts", "ntz")) {
      Stream.of("DATE", "TIMESTAMP", "TIMESTAMP_NTZ", "STRING")
          .forEach(to -> all.add("CAST(" + from + " AS " + to + ")"));
    }
    return all;
  }

  @SafeVarargs
  private static <V> V pick(Random random, V... values) {
    return random.nextInt(12) == 0 ? null : values[random.nextInt(values.length)];
  }

  private static Sample sample(int id, Random random) {
    Instant time =
        pick(
            random,
            Instant.EPOCH,
            Instant.parse("1969-12-31T23:59:59.999999Z"),
            Instant.parse("2024-02-29T11:00:00Z"),
            Instant.parse("2021-01-03T00:30:05.120Z"),
            Instant.parse("0001-01-01T00:00:00Z"),
            Instant.parse("1582-10-10T12:00:00.000001Z"),
            Instant.parse("9999-12-31T23:59:59.999999Z"),
            Instant.ofEpochSecond(random.nextInt(), random.nextInt(1_000_000) * 1000L));
    LocalDate day =
        pick(
            random,
            LocalDate.EPOCH,
            LocalDate.of(2024, 2, 29),
            LocalDate.of(2018, 12, 31),
            LocalDate.of(1, 1, 1),
            LocalDate.ofEpochDay(random.nextInt(60_000) - 30_000));
    return new Sample(
        id,
        pick(random, (byte) 0, (byte) 1, (byte) -1, Byte.MIN_VALUE, Byte.MAX_VALUE, (byte) 3),
        pick(random, (short) 0, (short) -5, Short.MAX_VALUE),
        pick(random, 0, 1, -1, 2, -3, 7, 100, Integer.MIN_VALUE, Integer.MAX_VALUE, 16_777_217),
        pick(
            random,
            0L,
            1L,
            -1L,
            7L,
            1_700_000_000L,
            Long.MIN_VALUE,
            Long.MAX_VALUE,
            (1L << 53) + 1),
        pick(
            random,
            0f,
            -0f,
            0.1f,
            1.5f,
            -2.5f,
            16_777_216f,
            Float.NaN,
            Float.MAX_VALUE,
            Float.NEGATIVE_INFINITY),
        pick(
            random,
            0d,
            -0d,
            0.1,
            1.5,
            -127.9,
            2_147_483_647.5,
            1e-5,
            1e19,
            1e300,
            Double.NaN,
            Double.POSITIVE_INFINITY,
            random.nextGaussian()),
        Optional.ofNullable(pick(random, "0", "1", "2.5", "-1.55", "0.01", "99999999.99", "127.99"))
            .map(BigDecimal::new)
            .orElse(null),
        Optional.ofNullable(
                pick(
                    random,
                    "0",
                    "1.5",
                    "-3",
                    "0.000000000000000001",
                    "99999999999999999999.999999999999999999",
                    "12345.678901234567890123"))
            .map(BigDecimal::new)
            .orElse(null),
        id % 4 == 3 ? pick(random, "0", "2", "-7", "1.5") : TEXTS.get(id % TEXTS.size()),
        pick(random, TEXTS.toArray(String[]::new)),
        pick(random, true, false),
        day,
        time,
        pick(
            random,
            LocalDateTime.of(2024, 2, 29, 0, 0),
            LocalDateTime.of(1965, 7, 4, 23, 1, 2, 345_678_000)),
        pick(random, new Inner(1, "abc"), new Inner(null, null)),
        pick(random, List.of(), List.of(1)));
  }

  @Test
  void everyValueIsSparks() throws Exception {
    var random = new Random(Long.getLong("seed", 1));
    List<Sample> samples =
        IntStream.range(0, 4 * TEXTS.size()).mapToObj(id -> sample(id, random)).toList();
    var table = new Table(rig.path("samples"));
    rig.write(table.sink().build(), env -> env.fromData(samples));
    RowMapper<Sample> mapper = RowMapper.of(TypeInformation.of(Sample.class));
    List<String> disagreements = new ArrayList<>();
    for (List<String> batch : expressions().stream().gather(Gatherers.windowFixed(120)).toList()) {
      String verdicts =
          batch.stream()
              .map("attempt(coalesce(CAST((%s) AS STRING), 'null'))"::formatted)
              .collect(joining(", "));
      for (String line :
          Spark.sql(
              "SELECT id, array(" + verdicts + ") AS verdicts FROM " + Spark.name(table),
              "spark.sql.codegen.wholeStage = false",
              "spark.sql.codegen.factoryMode = NO_CODEGEN",
              "spark.sql.subexpressionElimination.enabled = false")) {
        JsonNode row = Table.JSON.readTree(line);
        Sample sample = samples.get(row.get("id").asInt());
        for (int i = 0; i < batch.size(); i++) {
          String sql = batch.get(i);
          var columns = new RowColumns(mapper.type());
          String ours =
              verdict(
                  Expression.parse("(" + sql + ")", VarCharType.STRING_TYPE, columns),
                  mapper.toRow(sample));
          String sparks = row.get("verdicts").get(i).asText("fails");
          // Spark wraps these around or caps them, although it is to fail on an overflow.
          boolean overflows =
              ours.equals("fails")
                  && sql.matches("CAST\\(l AS TIMESTAMP\\)|day - i|.*[mw] DIV .*|.* DIV [mw]");
          if (!ours.equals(sparks)
              && !overflows
              && disagreements.stream().filter(known -> known.startsWith(sql + ":")).count() < 2) {
            List<?> inputs =
                List.copyOf(columns.found()).stream()
                    .map(name ->
                        columns.find(List.of(name.split("\\."))).evaluate(mapper.toRow(sample)))
                    .toList();
            disagreements.add(
                "%s: %s for %s, but %s in Spark".formatted(sql, ours, inputs, sparks));
          }
        }
      }
    }
    disagreements.forEach(System.out::println);
    assertThat(disagreements).isEmpty();
  }

  private static String verdict(Expression expression, RowData row) {
    try {
      return String.valueOf(expression.evaluate(row));
    } catch (PipelineException _) {
      return "fails";
    }
  }
}
