package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.failure.PipelineException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Converts Java's decimals, dates and times to Flink's internal form. Flink's own converters turn a
 * decimal that overflows into null, and know no offset times.
 */
final class Converters {
  private Converters() {}

  static DecimalData decimal(Object value, DecimalType type, String path) {
    BigDecimal number =
        switch (value) {
          case BigDecimal decimal -> decimal;
          case BigInteger integer -> new BigDecimal(integer);
          case DecimalData decimal -> decimal.toBigDecimal();
          default -> throw mismatch(value, type, path);
        };
    return Decimals.fit(number, type.getPrecision(), type.getScale(), path);
  }

  static int date(Object value, LogicalType type, String path) {
    return switch (value) {
      case LocalDate date -> {
        long day = date.toEpochDay();
        if (day != (int) day) {
          throw outOfRange(type, path);
        }
        yield (int) day;
      }
      case java.sql.Date date -> date(date.toLocalDate(), type, path);
      case Integer day -> day;
      default -> throw mismatch(value, type, path);
    };
  }

  static TimestampData wallClock(Object value, LogicalType type, String path) {
    return switch (value) {
      case LocalDateTime time ->
          timestamp(
              time.toEpochSecond(ZoneOffset.UTC), time.get(ChronoField.NANO_OF_SECOND), type, path);
      case java.sql.Timestamp time -> wallClock(time.toLocalDateTime(), type, path);
      case TimestampData time -> time;
      default -> throw mismatch(value, type, path);
    };
  }

  @SuppressWarnings({"JavaUtilDate", "JavaInstantGetSecondsGetNano"})
  static TimestampData instant(Object value, LogicalType type, String path) {
    return switch (value) {
      case Instant instant -> timestamp(instant.getEpochSecond(), instant.getNano(), type, path);
      case OffsetDateTime time -> instant(time.toInstant(), type, path);
      case ZonedDateTime time -> instant(time.toInstant(), type, path);
      case java.sql.Timestamp time -> instant(time.toInstant(), type, path);
      case java.util.Date date -> instant(Instant.ofEpochMilli(date.getTime()), type, path);
      case TimestampData time -> time;
      default -> throw mismatch(value, type, path);
    };
  }

  private static TimestampData timestamp(long seconds, int nanos, LogicalType type, String path) {
    if (Math.abs(seconds) >= Long.MAX_VALUE / 1_000_000) {
      throw outOfRange(type, path);
    }
    return TimestampData.fromEpochMillis(seconds * 1000 + nanos / 1_000_000, nanos % 1_000_000);
  }

  static PipelineException mismatch(Object value, LogicalType type, String path) {
    return new PipelineException(
        "column '%s' is declared as %s but holds a %s."
            .formatted(path, type, value.getClass().getName()));
  }

  private static PipelineException outOfRange(LogicalType type, String path) {
    return new PipelineException(
        "a value of column '%s' is outside the range of %s.".formatted(path, type));
  }
}
