package dev.flinkpipelines.internal.expression;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;

/** Functions of dates and timestamps, in UTC. */
final class TimeFunctions {
  /**
   * The fields of Spark's patterns that Java's formatter prints alike, quoted text, and all that is
   * no letter.
   */
  private static final Pattern FORMAT_PART =
      Pattern.compile("('[^']*+'|[^a-zA-Z'\\[\\]{}#])|(([a-zA-Z])\\3*+|.)", Pattern.DOTALL);

  private static final Pattern FORMAT_FIELD =
      Pattern.compile("y{1,6}|M{1,4}|E{1,4}|Q{1,4}|D{1,3}|dd?|HH?|hh?|KK?|kk?|mm?|ss?|S{1,9}|a");

  static final Map<String, ToIntFunction<LocalDateTime>> PARTS =
      Map.ofEntries(
          entry("year", LocalDateTime::getYear),
          entry("quarter", time -> time.get(IsoFields.QUARTER_OF_YEAR)),
          entry("month", LocalDateTime::getMonthValue),
          entry("weekofyear", time -> time.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR)),
          entry("day", LocalDateTime::getDayOfMonth),
          entry("dayofmonth", LocalDateTime::getDayOfMonth),
          entry("dayofyear", LocalDateTime::getDayOfYear),
          entry("dayofweek", time -> time.getDayOfWeek().getValue() % 7 + 1),
          entry("weekday", time -> time.getDayOfWeek().getValue() - 1),
          entry("hour", LocalDateTime::getHour),
          entry("minute", LocalDateTime::getMinute),
          entry("second", LocalDateTime::getSecond));

  private TimeFunctions() {}

  /** Returns a date or a timestamp as a time of day in UTC. */
  static LocalDateTime wallClock(Object value) {
    return value instanceof Integer day
        ? LocalDate.ofEpochDay(day).atStartOfDay()
        : LocalDateTime.ofInstant(((TimestampData) value).toInstant(), ZoneOffset.UTC);
  }

  static int days(LocalDate date) {
    return Math.toIntExact(date.toEpochDay());
  }

  static TimestampData timestamp(LocalDateTime time) {
    Instant instant = time.toInstant(ZoneOffset.UTC);
    checkArgument(Math.abs(instant.getEpochSecond()) < Long.MAX_VALUE / 1_000_000);
    return TimestampData.fromInstant(instant);
  }

  static Expression part(String name, Expression time) {
    ToIntFunction<LocalDateTime> part = requireNonNull(PARTS.get(name));
    return SparkCasts.cast(
            time, name.matches("hour|minute|second") ? SparkTypes.TIMESTAMP : SparkTypes.DATE)
        .map(SparkTypes.INT, value -> part.applyAsInt(wallClock(value)));
  }

  static Expression extract(String field, Expression time) {
    String name = field.toLowerCase(Locale.ROOT);
    return switch (name) {
      case "year", "quarter", "month", "day", "dayofweek", "hour", "minute" -> part(name, time);
      case "week" -> part("weekofyear", time);
      case "dow" -> part("dayofweek", time);
      case "doy" -> part("dayofyear", time);
      case "second" ->
          SparkCasts.cast(time, SparkTypes.TIMESTAMP)
              .map(
                  new DecimalType(8, 6),
                  value ->
                      DecimalData.fromUnscaledLong(
                          wallClock(value).getLong(ChronoField.MICRO_OF_DAY) % 60_000_000, 8, 6));
      default -> throw Expression.unsupported("extracts " + field);
    };
  }

  static Expression truncateTimestamp(String unit, Expression time) {
    UnaryOperator<LocalDateTime> truncation =
        switch (unit.toLowerCase(Locale.ROOT)) {
          case "day", "dd" -> value -> value.truncatedTo(ChronoUnit.DAYS);
          case "hour" -> value -> value.truncatedTo(ChronoUnit.HOURS);
          case "minute" -> value -> value.truncatedTo(ChronoUnit.MINUTES);
          case "second" -> value -> value.truncatedTo(ChronoUnit.SECONDS);
          case "millisecond" -> value -> value.truncatedTo(ChronoUnit.MILLIS);
          case "microsecond" -> value -> value;
          default -> {
            UnaryOperator<LocalDate> first = firstDay(unit);
            yield value -> first.apply(value.toLocalDate()).atStartOfDay();
          }
        };
    return SparkCasts.cast(time, SparkTypes.TIMESTAMP)
        .map(SparkTypes.TIMESTAMP, value -> timestamp(truncation.apply(wallClock(value))));
  }

  static Expression truncateDate(Expression time, String unit) {
    UnaryOperator<LocalDate> first = firstDay(unit);
    return SparkCasts.cast(time, SparkTypes.DATE)
        .map(SparkTypes.DATE, value -> days(first.apply(wallClock(value).toLocalDate())));
  }

  private static UnaryOperator<LocalDate> firstDay(String unit) {
    return switch (unit.toLowerCase(Locale.ROOT)) {
      case "year", "yyyy", "yy" -> date -> date.withDayOfYear(1);
      case "quarter" -> date -> date.with(IsoFields.DAY_OF_QUARTER, 1);
      case "month", "mon", "mm" -> date -> date.withDayOfMonth(1);
      case "week" -> date -> date.with(DayOfWeek.MONDAY);
      default -> throw Expression.unsupported("truncates to '" + unit + "'");
    };
  }

  static Expression format(Expression time, String pattern) {
    String translated =
        FORMAT_PART
            .matcher(pattern)
            .replaceAll(part -> {
              if (part.group(2) != null && !FORMAT_FIELD.matcher(part.group()).matches()) {
                throw Expression.unsupported("formats a time with '" + part.group() + "'");
              }
              return Matcher.quoteReplacement(
                  part.group(2) == null ? part.group() : part.group().replace('y', 'u'));
            });
    DateTimeFormatter formatter = DateTimeFormatter.ofPattern(translated, Locale.US);
    return SparkCasts.cast(time, SparkTypes.TIMESTAMP)
        .map(SparkTypes.STRING, value -> StringData.fromString(formatter.format(wallClock(value))));
  }
}
