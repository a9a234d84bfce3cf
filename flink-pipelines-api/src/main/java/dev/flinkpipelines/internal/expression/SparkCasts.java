package dev.flinkpipelines.internal.expression;

import static org.apache.flink.util.Preconditions.checkArgument;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Decimals;
import dev.flinkpipelines.internal.row.ValueText;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.function.Function;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * Spark's {@code CAST}. Unlike a cast on insert it cuts fractions off, and takes only the spellings
 * that Spark does.
 */
final class SparkCasts {
  private static final int MAX_NUMBER_LENGTH = 1000;
  private static final long MICROS = 1_000_000;

  private SparkCasts() {}

  static Expression cast(Expression value, LogicalType to) {
    LogicalType from = value.type();
    if (from.is(LogicalTypeRoot.NULL)
        || (from.is(to.getTypeRoot()) && (!(to instanceof DecimalType) || from.equals(to)))) {
      return new Expression(to, value.evaluator(), value.isLiteral());
    }
    Function<Object, @Nullable Object> conversion = conversion(from, to);
    if (conversion == null) {
      throw Expression.unsupported(
          "casts " + from.asSummaryString() + " to " + to.asSummaryString());
    }
    Expression cast = value.map(to, conversion);
    return value.isLiteral() ? Expression.literal(to, cast.literalValue()) : cast;
  }

  private static @Nullable Function<Object, @Nullable Object> conversion(
      LogicalType from, LogicalType to) {
    boolean fromText = from.is(LogicalTypeRoot.VARCHAR);
    boolean fromNumber =
        fromText || from.is(LogicalTypeFamily.NUMERIC) || from.is(LogicalTypeRoot.BOOLEAN);
    boolean fromInstant = from.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
    boolean fromTime = fromText || SparkTypes.isTime(from);
    return switch (to.getTypeRoot()) {
      case BOOLEAN ->
          fromNumber
              ? value -> fromText ? ValueText.parseBoolean(text(value)) : approximate(value) != 0
              : null;
      case TINYINT, SMALLINT, INTEGER, BIGINT ->
          fromNumber || fromInstant ? value -> narrow(whole(value), to) : null;
      case FLOAT -> fromNumber ? SparkCasts::toFloat : null;
      case DOUBLE -> fromNumber ? SparkCasts::approximate : null;
      case DECIMAL -> fromNumber ? value -> toDecimal(value, (DecimalType) to) : null;
      case VARCHAR ->
          fromNumber || fromTime
              ? value -> StringData.fromString(ValueText.print(value, from))
              : null;
      case DATE ->
          fromTime
              ? value ->
                  TimeFunctions.days(
                      fromText
                          ? TimeText.date(text(value))
                          : TimeFunctions.wallClock(value).toLocalDate())
              : null;
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
        boolean isInstant = to.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
        yield fromTime
            ? value ->
                TimeFunctions.timestamp(
                    fromText
                        ? TimeText.timestamp(text(value), isInstant)
                        : TimeFunctions.wallClock(value))
            : isInstant && SparkTypes.isWhole(from)
                ? value ->
                    TimestampData.fromEpochMillis(Math.multiplyExact(whole(value), MICROS) / 1000)
                : null;
      }
      default -> null;
    };
  }

  /** Returns a whole number in the form of a type. */
  static Object narrow(long number, LogicalType type) {
    BigInteger whole = BigInteger.valueOf(number);
    return switch (type.getTypeRoot()) {
      case TINYINT -> whole.byteValueExact();
      case SMALLINT -> whole.shortValueExact();
      case INTEGER -> whole.intValueExact();
      default -> number;
    };
  }

  static DecimalData fit(BigDecimal number, DecimalType type) {
    try {
      return Decimals.fit(number, type.getPrecision(), type.getScale(), "");
    } catch (PipelineException _) {
      throw new ArithmeticException();
    }
  }

  private static long whole(Object value) {
    return switch (value) {
      case StringData _ -> {
        checkArgument(number(value).matches("[+-]?[0-9]+"));
        yield Long.parseLong(number(value));
      }
      case TimestampData time -> Math.floorDiv(time.getMillisecond(), 1000);
      case Float _, Double _ -> new BigDecimal(approximate(value)).toBigInteger().longValueExact();
      case Number number -> number.longValue();
      default -> exact(value).toBigInteger().longValueExact();
    };
  }

  private static Object toFloat(Object value) {
    return switch (value) {
      case Number number -> number.floatValue();
      case StringData _ -> Float.parseFloat(floating(value));
      default -> exact(value).floatValue();
    };
  }

  private static double approximate(Object value) {
    return switch (value) {
      case Number number -> number.doubleValue();
      case StringData _ -> Double.parseDouble(floating(value));
      default -> exact(value).doubleValue();
    };
  }

  private static @Nullable Object toDecimal(Object value, DecimalType type) {
    return value instanceof Number number && !Double.isFinite(number.doubleValue())
        ? null
        : fit(exact(value), type);
  }

  static BigDecimal exact(Object value) {
    return switch (value) {
      case DecimalData number -> number.toBigDecimal();
      case Boolean truth -> truth ? BigDecimal.ONE : BigDecimal.ZERO;
      case Float _, Double _ -> BigDecimal.valueOf(approximate(value));
      case Number number -> BigDecimal.valueOf(number.longValue());
      default -> new BigDecimal(number(value));
    };
  }

  private static String floating(Object value) {
    String text = number(value);
    return text.equalsIgnoreCase("nan")
        ? "NaN"
        : text.replaceFirst("(?i)^([+-]?)inf(inity)?$", "$1Infinity");
  }

  private static String number(Object value) {
    String text = text(value);
    checkArgument(text.length() <= MAX_NUMBER_LENGTH);
    return text;
  }

  private static String text(Object value) {
    return value.toString().trim();
  }
}
