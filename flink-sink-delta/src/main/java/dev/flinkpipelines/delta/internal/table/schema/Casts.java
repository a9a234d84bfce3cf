package dev.flinkpipelines.delta.internal.table.schema;

import dev.flinkpipelines.delta.internal.parquet.Shape;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Decimals;
import dev.flinkpipelines.internal.row.ValueText;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * Casts single values as Spark's ANSI mode does, with UTC as the session's zone, but cuts no
 * fraction off to make an integer. A value that does not fit fails and names the column, but never
 * the value.
 */
public final class Casts {

  private static final DateTimeFormatter TYPED_TIME =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .appendValue(ChronoField.YEAR, 4)
          .appendPattern("-M-d[['T'][' ']H:m[:s[")
          .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true)
          .appendPattern("]][' '][XXX][X]]")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);
  private static final int MAX_NUMBER_LENGTH = 1000;
  private static final long MILLIS_PER_DAY = 86_400_000L;

  private Casts() {}

  /** Returns how to store one type as another, unless there is no such cast. */
  static Optional<Shape.Leaf> between(LogicalType from, LogicalType to, String path) {
    if (from.equals(to)
        || (from.getTypeRoot() == to.getTypeRoot() && from.is(LogicalTypeFamily.TIMESTAMP))) {
      return Optional.of(new Shape.Leaf(from, null));
    }
    return Optional.ofNullable(conversion(from, to, path))
        .map(conversion -> {
          Shape.Cast reader = reader(from);
          return new Shape.Leaf(
              to,
              (row, position) -> {
                try {
                  return conversion.apply(reader.read(row, position));
                } catch (ArithmeticException e) {
                  throw new PipelineException(
                      "a value of column '%s' overflows %s.".formatted(path, to));
                } catch (IllegalArgumentException | DateTimeException e) {
                  throw new PipelineException(
                      "a value of column '%s' is not a valid %s.".formatted(path, to));
                }
              });
        });
  }

  /** Reads a value of the log, such as a partition value, in Flink's internal form of a type. */
  public static Object parse(String text, LogicalType type, String path) {
    return parser(type, path).apply(text);
  }

  public static Function<String, Object> parser(LogicalType type, String path) {
    Shape.Cast reader = reader(between(VarCharType.STRING_TYPE, type, path).orElseThrow());
    return text -> reader.read(GenericRowData.of(StringData.fromString(text)), 0);
  }

  /** Enforces CHAR(n) or VARCHAR(n). As in Spark, trailing spaces may be dropped to fit. */
  static Shape.Leaf limited(Shape.Leaf leaf, int length, boolean pads, String path) {
    Shape.Cast reader = reader(leaf);
    return new Shape.Leaf(
        leaf.type(),
        (row, position) -> {
          String text = reader.read(row, position).toString();
          int excess = text.codePointCount(0, text.length()) - length;
          if (excess > 0 && !text.endsWith(" ".repeat(excess))) {
            throw new PipelineException(
                "a value of column '%s' is longer than its limit of %d characters."
                    .formatted(path, length));
          }
          return StringData.fromString(
              excess > 0
                  ? text.substring(0, text.length() - excess)
                  : pads ? text + " ".repeat(-excess) : text);
        });
  }

  /** Returns what reads a leaf's values in the type in which they are stored. */
  public static Shape.Cast reader(Shape.Leaf leaf) {
    return leaf.cast() != null ? leaf.cast() : reader(leaf.type());
  }

  private static Shape.Cast reader(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> RowData::getBoolean;
      case TINYINT -> RowData::getByte;
      case SMALLINT -> RowData::getShort;
      case INTEGER, DATE -> RowData::getInt;
      case BIGINT -> RowData::getLong;
      case FLOAT -> RowData::getFloat;
      case DOUBLE -> RowData::getDouble;
      case VARCHAR -> RowData::getString;
      case VARBINARY -> RowData::getBinary;
      case VARIANT -> RowData::getVariant;
      case DECIMAL ->
          (row, position) ->
              row.getDecimal(
                  position, ((DecimalType) type).getPrecision(), ((DecimalType) type).getScale());
      default -> {
        int precision = LogicalTypeChecks.getPrecision(type);
        yield (row, position) -> row.getTimestamp(position, precision);
      }
    };
  }

  private static @Nullable UnaryOperator<Object> conversion(
      LogicalType from, LogicalType to, String path) {
    boolean fromText = from.is(LogicalTypeRoot.VARCHAR);
    boolean fromNumber =
        fromText || from.is(LogicalTypeFamily.NUMERIC) || from.is(LogicalTypeRoot.BOOLEAN);
    boolean fromTime = fromText || from.is(LogicalTypeFamily.DATETIME);
    return switch (to.getTypeRoot()) {
      case BOOLEAN ->
          fromNumber
              ? value -> fromText ? ValueText.parseBoolean(text(value)) : approximate(value) != 0
              : null;
      case TINYINT -> fromNumber ? value -> (byte) whole(value, Byte.MAX_VALUE, to, path) : null;
      case SMALLINT -> fromNumber ? value -> (short) whole(value, Short.MAX_VALUE, to, path) : null;
      case INTEGER -> fromNumber ? value -> (int) whole(value, Integer.MAX_VALUE, to, path) : null;
      case BIGINT -> fromNumber ? value -> whole(value, Long.MAX_VALUE, to, path) : null;
      case FLOAT -> fromNumber ? value -> narrow(approximate(value)) : null;
      case DOUBLE -> fromNumber ? Casts::approximate : null;
      case DECIMAL ->
          fromNumber
              ? value ->
                  Decimals.fit(
                      exact(value),
                      ((DecimalType) to).getPrecision(),
                      ((DecimalType) to).getScale(),
                      path)
              : null;
      case DATE ->
          fromTime
              ? value ->
                  Math.toIntExact(
                      Math.floorDiv(time(value, false).getMillisecond(), MILLIS_PER_DAY))
              : null;
      case TIMESTAMP_WITHOUT_TIME_ZONE -> fromTime ? value -> time(value, false) : null;
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> fromTime ? value -> time(value, true) : null;
      case VARCHAR ->
          from.getChildren().isEmpty()
              ? value -> StringData.fromString(ValueText.print(value, from))
              : null;
      case VARBINARY -> fromText ? value -> ((StringData) value).toBytes() : null;
      default -> null;
    };
  }

  private static long whole(Object value, long max, LogicalType to, String path) {
    long whole =
        switch (value) {
          case Byte _, Short _, Integer _, Long _ -> ((Number) value).longValue();
          case Number number when !Double.isFinite(number.doubleValue()) -> overflow();
          default -> {
            BigDecimal exact =
                value instanceof Number number
                    ? new BigDecimal(number.doubleValue())
                    : exact(value);
            if (exact.stripTrailingZeros().scale() > 0) {
              throw new PipelineException(
                  "a value of column '%s' has a fraction, which %s cannot hold."
                      .formatted(path, to));
            }
            yield exact.longValueExact();
          }
        };
    return whole > max || whole < -max - 1 ? overflow() : whole;
  }

  private static float narrow(double number) {
    return Double.isFinite(number) && Float.isInfinite((float) number)
        ? (float) overflow()
        : (float) number;
  }

  private static long overflow() {
    throw new ArithmeticException();
  }

  private static double approximate(Object value) {
    if (value instanceof Number number) {
      return number.doubleValue();
    }
    return value instanceof StringData
        ? Double.parseDouble(text(value))
        : exact(value).doubleValue();
  }

  private static BigDecimal exact(Object value) {
    if (value instanceof DecimalData decimal) {
      return decimal.toBigDecimal();
    } else if (value instanceof Boolean truth) {
      return truth ? BigDecimal.ONE : BigDecimal.ZERO;
    }
    return new BigDecimal(text(value));
  }

  private static TimestampData time(Object value, boolean heedsOffset) {
    if (value instanceof TimestampData time) {
      return time;
    } else if (value instanceof Integer day) {
      return TimestampData.fromEpochMillis(day * MILLIS_PER_DAY);
    }
    TemporalAccessor parsed = TYPED_TIME.parse(text(value));
    LocalDateTime time =
        LocalDate.from(parsed)
            .atTime(
                Objects.requireNonNullElse(
                    parsed.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT));
    ZoneOffset offset = heedsOffset ? parsed.query(TemporalQueries.offset()) : null;
    return TimestampData.fromInstant(time.toInstant(offset == null ? ZoneOffset.UTC : offset));
  }

  private static String text(Object value) {
    String text = value.toString().strip();
    if (text.length() > MAX_NUMBER_LENGTH) {
      throw new IllegalArgumentException();
    }
    return text;
  }
}
