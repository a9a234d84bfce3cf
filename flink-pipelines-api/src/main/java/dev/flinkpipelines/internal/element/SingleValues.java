package dev.flinkpipelines.internal.element;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Decimals;
import dev.flinkpipelines.internal.row.Documents;
import dev.flinkpipelines.internal.row.SingleTypes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.VariantType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.variant.Variant;

/** Which types hold all values of a column, and how Flink's internal values become Java's. */
final class SingleValues {
  /** Stands for no conversion, so that a row of such fields need not be copied. */
  static final UnaryOperator<Object> SAME = value -> value;

  private static final Map<LogicalTypeRoot, Integer> DIGITS =
      Map.of(
          LogicalTypeRoot.TINYINT,
          3,
          LogicalTypeRoot.SMALLINT,
          5,
          LogicalTypeRoot.INTEGER,
          10,
          LogicalTypeRoot.BIGINT,
          19);

  private static final Map<Class<?>, Function<String, Object>> PARSERS =
      Map.ofEntries(
          entry(UUID.class, UUID::fromString),
          entry(URI.class, URI::create),
          entry(LocalTime.class, LocalTime::parse),
          entry(OffsetTime.class, OffsetTime::parse),
          entry(Duration.class, Duration::parse),
          entry(Period.class, Period::parse),
          entry(Year.class, Year::parse),
          entry(YearMonth.class, YearMonth::parse),
          entry(MonthDay.class, MonthDay::parse),
          entry(ZoneId.class, ZoneId::of),
          entry(ZoneOffset.class, ZoneOffset::of),
          entry(Character.class, SingleValues::character));

  private SingleValues() {}

  /** Returns whether a type holds every value of a column. */
  static boolean holds(LogicalType type, LogicalType column) {
    int digits = DIGITS.getOrDefault(column.getTypeRoot(), Integer.MAX_VALUE);
    return switch (type.getTypeRoot()) {
      case TINYINT, SMALLINT, INTEGER, BIGINT ->
          digits <= DIGITS.getOrDefault(type.getTypeRoot(), 0);
      case DOUBLE -> digits <= 10 || column.is(LogicalTypeFamily.APPROXIMATE_NUMERIC);
      case DECIMAL ->
          column instanceof DecimalType stored
              ? stored.getScale() <= LogicalTypeChecks.getScale(type)
                  && Decimals.wholeDigits(stored) <= Decimals.wholeDigits(type)
              : digits <= Decimals.wholeDigits(type);
      case TIMESTAMP_WITHOUT_TIME_ZONE -> column.isAnyOf(type.getTypeRoot(), LogicalTypeRoot.DATE);
      default -> column.is(type.getTypeRoot());
    };
  }

  /** Returns the type as which a column is read for a class. */
  static LogicalType typeFor(Class<?> type, LogicalType column) {
    if (column.is(LogicalTypeRoot.VARIANT) && (type == Variant.class || type == String.class)) {
      return column;
    } else if (type == BigDecimal.class) {
      return column instanceof DecimalType ? column : new DecimalType(DecimalType.MAX_PRECISION, 0);
    }
    return SingleTypes.of(type).orElseGet(VariantType::new);
  }

  /** Flink stores a timestamp of three digits or fewer without its microseconds. */
  static UnaryOperator<Object> toInternal(LogicalType type) {
    return type.is(LogicalTypeFamily.TIMESTAMP)
            && TimestampData.isCompact(LogicalTypeChecks.getPrecision(type))
        ? value -> TimestampData.fromEpochMillis(((TimestampData) value).getMillisecond())
        : SAME;
  }

  /** Converts the values of {@link #typeFor}. */
  static UnaryOperator<Object> toJava(Class<?> type, LogicalType read, String path) {
    return switch (read.getTypeRoot()) {
      case VARCHAR -> type.isAssignableFrom(String.class) ? Object::toString : parser(type, path);
      case VARIANT ->
          type == String.class
              ? value -> ((Variant) value).toJson()
              : type == Variant.class ? SAME : Documents.reader(type, path);
      case DECIMAL ->
          type == BigInteger.class
              ? value -> ((DecimalData) value).toBigDecimal().toBigInteger()
              : value -> ((DecimalData) value).toBigDecimal();
      case DATE ->
          type == LocalDate.class
              ? value -> LocalDate.ofEpochDay((Integer) value)
              : value -> java.sql.Date.valueOf(LocalDate.ofEpochDay((Integer) value));
      case TIMESTAMP_WITHOUT_TIME_ZONE -> value -> ((TimestampData) value).toLocalDateTime();
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
        Function<Instant, Object> form = instantAs(type);
        yield value -> form.apply(((TimestampData) value).toInstant());
      }
      default -> SAME;
    };
  }

  @SuppressWarnings("JavaUtilDate")
  private static Function<Instant, Object> instantAs(Class<?> type) {
    if (type == OffsetDateTime.class) {
      return instant -> instant.atOffset(ZoneOffset.UTC);
    } else if (type == ZonedDateTime.class) {
      return instant -> instant.atZone(ZoneOffset.UTC);
    } else if (type == java.sql.Timestamp.class) {
      return java.sql.Timestamp::from;
    }
    return type == java.util.Date.class ? java.util.Date::from : instant -> instant;
  }

  private static UnaryOperator<Object> parser(Class<?> type, String path) {
    Function<String, Object> parse =
        type.isEnum()
            ? Stream.of(type.getEnumConstants())
                    .collect(
                        toMap(
                            constant -> ((Enum<?>) constant).name(), constant -> (Object) constant))
                ::get
            : requireNonNull(PARSERS.get(type));
    return value -> {
      try {
        return Optional.ofNullable(parse.apply(value.toString()))
            .orElseThrow(IllegalArgumentException::new);
      } catch (IllegalArgumentException | DateTimeException _) {
        throw new PipelineException(
            "a value of column '%s' is not a valid %s. Read the column as a String."
                .formatted(path, type.getSimpleName()));
      }
    };
  }

  private static Character character(String text) {
    if (text.length() != 1) {
      throw new IllegalArgumentException();
    }
    return text.charAt(0);
  }
}
