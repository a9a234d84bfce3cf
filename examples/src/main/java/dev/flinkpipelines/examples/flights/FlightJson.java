package dev.flinkpipelines.examples.flights;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * Reads one flight from a JSON object. Field names may be in any case, and other fields are
 * ignored.
 */
final class FlightJson {
  /** Year first only, since 01/02/2001 could be January or February. The times are local. */
  private static final DateTimeFormatter DATE =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .appendValue(ChronoField.YEAR, 4)
          .appendPattern("-M-d['T'][ ]H:mm[:ss[")
          .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true)
          .appendPattern("]]")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  private final Map<String, JsonNode> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  private FlightJson(JsonNode object) {
    if (!object.isObject()) {
      throw new IllegalArgumentException("expected one JSON object for each flight.");
    }
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      if (fields.put(field.getKey().strip(), field.getValue()) != null) {
        throw new IllegalArgumentException("'" + field.getKey() + "' is given twice.");
      }
    }
  }

  /**
   * Parses a flight.
   *
   * @throws IllegalArgumentException with the field that is wrong
   */
  static Flight parse(JsonNode object) {
    var json = new FlightJson(object);
    return Flight.of(
        json.date(),
        json.number("delay"),
        json.number("distance"),
        json.airport("origin"),
        json.airport("destination"));
  }

  private LocalDateTime date() {
    try {
      return LocalDateTime.parse(text("date").replace('/', '-'), DATE);
    } catch (DateTimeParseException e) {
      throw new IllegalArgumentException(
          "'date' is \"" + text("date") + "\"; write it as 2001-01-31T14:05:00, without a zone.",
          e);
    }
  }

  private int number(String name) {
    try {
      return new BigDecimal(text(name)).intValueExact();
    } catch (NumberFormatException | ArithmeticException e) {
      throw new IllegalArgumentException(
          "'" + name + "' is \"" + text(name) + "\", not a whole number.", e);
    }
  }

  private String airport(String name) {
    return text(name).toUpperCase(Locale.ROOT);
  }

  private String text(String name) {
    JsonNode value = fields.get(name);
    if (value == null || value.isNull() || value.asText().isBlank()) {
      throw new IllegalArgumentException("'" + name + "' is missing or empty.");
    }
    return value.asText().strip();
  }
}
