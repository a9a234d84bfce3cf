package dev.flinkpipelines.internal.expression;

import static org.apache.flink.util.Preconditions.checkArgument;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads dates and timestamps in the spellings that Spark's casts take. A time of day alone is
 * refused.
 */
final class TimeText {
  private static final String DAY = "([+-]?\\d{4,7})(?:-(\\d\\d?)(?:-(\\d\\d?)%s)?)?";
  private static final Pattern DATE = Pattern.compile(DAY.formatted("(?:[ T].*)?"), Pattern.DOTALL);
  private static final Pattern TIMESTAMP =
      Pattern.compile(
          DAY.formatted(
              "(?:[ T](\\d\\d?)(?::(\\d\\d?)(?::(\\d\\d?)(?:\\.(\\d*))?([^\\d.].*)?)?)?)?"));

  private TimeText() {}

  static LocalDate date(String text) {
    return day(match(DATE, text));
  }

  /** Returns the time in UTC or, if it is no instant, as it is written. */
  static LocalDateTime timestamp(String text, boolean isInstant) {
    Matcher parts = match(TIMESTAMP, text);
    int micros =
        Integer.parseInt((Objects.toString(parts.group(7), "") + "000000").substring(0, 6));
    LocalDateTime time =
        day(parts).atTime(part(parts, 4, 0), part(parts, 5, 0), part(parts, 6, 0), micros * 1000);
    ZoneId zone = parts.group(8) == null ? ZoneOffset.UTC : zone(parts.group(8));
    return isInstant
        ? LocalDateTime.ofInstant(time.atZone(zone).toInstant(), ZoneOffset.UTC)
        : time;
  }

  private static ZoneId zone(String name) {
    return ZoneId.of(
        name.strip()
            .replaceFirst("([+-])(\\d):", "$10$2:")
            .replaceFirst("([+-]\\d\\d):(\\d)$", "$1:0$2"),
        ZoneId.SHORT_IDS);
  }

  private static Matcher match(Pattern form, String text) {
    Matcher parts = form.matcher(text);
    checkArgument(parts.matches());
    return parts;
  }

  private static LocalDate day(Matcher parts) {
    return LocalDate.of(part(parts, 1, 0), part(parts, 2, 1), part(parts, 3, 1));
  }

  private static int part(Matcher parts, int group, int absent) {
    return parts.group(group) == null ? absent : Integer.parseInt(parts.group(group));
  }
}
