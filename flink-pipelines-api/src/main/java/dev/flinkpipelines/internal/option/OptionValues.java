package dev.flinkpipelines.internal.option;

import dev.flinkpipelines.internal.wording.Names;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;

/**
 * Reads an option's text as its declared type. Errors never quote the text, which may be secret.
 */
public final class OptionValues {
  private OptionValues() {}

  public static <V> Optional<V> parse(ConfigOption<V> option, String text) {
    // Enum constants are spelled at-least-once, AT_LEAST_ONCE and atLeastOnce.
    String canonical =
        constants(option).stream()
            .filter(name -> letters(name).equalsIgnoreCase(letters(text)))
            .findFirst()
            .orElse(text);
    try {
      return text.isEmpty()
          ? Optional.empty()
          : Configuration.fromMap(Map.of(option.key(), canonical)).getOptional(option);
    } catch (IllegalArgumentException | ArithmeticException illFormed) {
      return Optional.empty();
    }
  }

  public static String expected(ConfigOption<?> option) {
    if (option.defaultValue() instanceof Enum<?>) {
      return "one of " + Names.quoted(constants(option));
    }
    // An option keeps its type to itself, but shows it in what it makes of a sample.
    Object sample =
        parse(option, "1")
            .map(Object.class::cast)
            .orElseGet(() -> parse(option, "true").orElse(null));
    return switch (sample) {
      case Boolean _ -> "true or false";
      case Duration _ -> "a duration such as '30 s'";
      case MemorySize _ -> "a size such as '128 mb'";
      case Integer _, Long _ -> "a whole number";
      case Number _ -> "a number";
      case null, default -> "one of the values that its description names";
    };
  }

  private static List<String> constants(ConfigOption<?> option) {
    return option.defaultValue() instanceof Enum<?> constant
        ? Arrays.stream(constant.getDeclaringClass().getEnumConstants())
            .map(Object::toString)
            .toList()
        : List.of();
  }

  private static String letters(String text) {
    return text.replaceAll("[-_ ]", "");
  }
}
