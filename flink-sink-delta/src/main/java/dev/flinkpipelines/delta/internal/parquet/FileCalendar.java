package dev.flinkpipelines.delta.internal.parquet;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.Map;
import java.util.TimeZone;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * How a file counts old days. Spark 2, and later ones in their legacy mode, use the Julian calendar
 * before 1582 and leave out local mean time before 1900. They say so in the footer.
 *
 * @param zone the writer's, or UTC if the footer does not tell
 */
public record FileCalendar(boolean hasLegacyDates, boolean hasLegacyTimestamps, ZoneId zone) {

  private static final String SPARK_VERSION = "org.apache.spark.version";

  /** Spark 3 refuses old dates unless a footer has a version that knows the present calendar. */
  static final Map<String, String> GREGORIAN_FOOTER = Map.of(SPARK_VERSION, "3.1.0");

  /** From these on, the calendars agree. */
  public static final long FIRST_COMMON_DAY = LocalDate.of(1582, 10, 15).toEpochDay();

  public static final Instant FIRST_COMMON_INSTANT = Instant.parse("1900-01-01T00:00:00Z");

  public static FileCalendar of(FileMetaData footer) {
    Map<String, String> notes = footer.getKeyValueMetaData();
    String spark = notes.getOrDefault(SPARK_VERSION, "none");
    boolean dates =
        spark.matches("[12]\\..*") || notes.containsKey("org.apache.spark.legacyDateTime");
    boolean hasInt96 =
        footer.getSchema().getColumns().stream()
            .anyMatch(column ->
                column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.INT96);
    return new FileCalendar(
        dates,
        hasInt96
            ? spark.matches("([12]|3\\.0)\\..*")
                || notes.containsKey("org.apache.spark.legacyINT96")
            : dates,
        TimeZone.getTimeZone(notes.getOrDefault("org.apache.spark.timeZone", "UTC")).toZoneId());
  }

  /** Returns whether the footer tells its calendar. If not, Spark goes by a reader's settings. */
  public static boolean isStated(FileMetaData footer) {
    return footer.getKeyValueMetaData().containsKey(SPARK_VERSION);
  }

  /** Returns the day since the epoch that Spark reads for a stored one. */
  public int day(int stored) {
    return hasLegacyDates && stored < FIRST_COMMON_DAY
        ? (int)
            wallClock(Instant.EPOCH.plus(stored, ChronoUnit.DAYS), ZoneOffset.UTC)
                .toLocalDate()
                .toEpochDay()
        : stored;
  }

  /** Returns the instant that Spark reads for a stored one. */
  public Instant instant(Instant stored) {
    return hasLegacyTimestamps && stored.isBefore(FIRST_COMMON_INSTANT)
        ? wallClock(stored, zone).atZone(zone).toInstant()
        : stored;
  }

  /** A leap day that only the Julian calendar has becomes the first of March. */
  private static LocalDateTime wallClock(Instant stored, ZoneId zone) {
    var legacy = new GregorianCalendar(TimeZone.getTimeZone(zone));
    legacy.setTimeInMillis(stored.toEpochMilli());
    return LocalDate.of(legacy.get(Calendar.YEAR), legacy.get(Calendar.MONTH) + 1, 1)
        .with(ChronoField.ERA, legacy.get(Calendar.ERA))
        .plusDays(legacy.get(Calendar.DAY_OF_MONTH) - 1)
        .atTime(
            legacy.get(Calendar.HOUR_OF_DAY),
            legacy.get(Calendar.MINUTE),
            legacy.get(Calendar.SECOND),
            stored.get(ChronoField.NANO_OF_SECOND));
  }
}
