package dev.flinkpipelines.internal.expression;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.NullType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TinyIntType;

/** Values as they are written. */
final class Literals {
  private static final Pattern NUMBER = Pattern.compile("(.*?)(BD|[LSYDF]?)$");
  private static final Map<String, LogicalType> SUFFIXES =
      Map.of(
          "L",
          SparkTypes.BIGINT,
          "S",
          new SmallIntType(),
          "Y",
          new TinyIntType(),
          "D",
          SparkTypes.DOUBLE,
          "F",
          new FloatType());

  private Literals() {}

  static Expression word(String word) {
    return word.equalsIgnoreCase("null")
        ? Expression.literal(new NullType(), null)
        : Expression.literal(SparkTypes.BOOLEAN, Boolean.valueOf(word));
  }

  static Expression text(String text) {
    return Expression.literal(SparkTypes.STRING, StringData.fromString(text));
  }

  static Expression number(String written) {
    MatchResult parts =
        NUMBER.matcher(written.toUpperCase(Locale.ROOT)).results().findFirst().orElseThrow();
    String digits = parts.group(1);
    LogicalType type =
        Objects.requireNonNullElseGet(
            SUFFIXES.get(parts.group(2)), () -> typeOf(digits, parts.group(2).equals("BD")));
    return SparkCasts.cast(text(digits), type);
  }

  private static LogicalType typeOf(String digits, boolean isDecimal) {
    if (!isDecimal && digits.contains("E")) {
      return SparkTypes.DOUBLE;
    }
    var number = new BigDecimal(digits);
    int bits = isDecimal || digits.contains(".") ? Long.SIZE : number.toBigInteger().bitLength();
    int scale = Math.max(number.scale(), 0);
    return bits < Integer.SIZE
        ? SparkTypes.INT
        : bits < Long.SIZE
            ? SparkTypes.BIGINT
            : new DecimalType(Math.max(number.precision() - number.scale(), 0) + scale, scale);
  }
}
