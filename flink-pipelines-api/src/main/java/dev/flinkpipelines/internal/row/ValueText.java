package dev.flinkpipelines.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.Locale;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.types.variant.Variant;

/** Single values in Flink's internal form as Spark's casts spell them, in UTC. */
public final class ValueText {
  private static final DateTimeFormatter WALL_CLOCK =
      new DateTimeFormatterBuilder()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .appendPattern(" HH:mm:ss")
          .appendFraction(ChronoField.NANO_OF_SECOND, 0, 6, true)
          .toFormatter(Locale.ROOT);

  private ValueText() {}

  /**
   * Prints a value.
   *
   * @throws IllegalArgumentException for bytes that are not UTF-8
   */
  public static String print(Object value, LogicalType type) {
    return switch (value) {
      case TimestampData time -> WALL_CLOCK.format(time.toLocalDateTime());
      case Variant variant -> VariantJson.text(variant);
      case Integer day when type.is(LogicalTypeRoot.DATE) -> LocalDate.ofEpochDay(day).toString();
      case byte[] bytes -> {
        try {
          yield UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
          throw new IllegalArgumentException("Not UTF-8", e);
        }
      }
      default -> value.toString();
    };
  }

  public static boolean parseBoolean(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "t", "yes", "y", "1" -> true;
      case "false", "f", "no", "n", "0" -> false;
      default -> throw new IllegalArgumentException();
    };
  }
}
