package dev.flinkpipelines.internal.option;

import dev.flinkpipelines.spi.SinkOptions;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Options as they were typed, for the planning that must look at some before they are parsed. */
public final class RawOptions {
  private RawOptions() {}

  /** Editors on Windows save a byte-order mark and other line ends. */
  public static String clean(String typed) {
    return typed.replaceFirst("^\\s*\uFEFF", "").replaceAll("\r\n?", "\n").strip();
  }

  public static Optional<String> find(Map<String, String> options, String key) {
    return options.entrySet().stream()
        .filter(option -> isKey(option.getKey(), key))
        .findAny()
        .map(Map.Entry::getValue)
        .map(RawOptions::clean);
  }

  public static void remove(Map<String, String> options, String key) {
    options.keySet().removeIf(typed -> isKey(typed, key));
  }

  /** Returns the names in a list that is typed as {@code a, b} or as {@code ["a", "b"]}. */
  public static List<String> names(String list) {
    return SinkOptions.items(list.replaceAll("^\\[|]$|[\"`']", ""));
  }

  private static boolean isKey(String typed, String key) {
    return clean(typed).equalsIgnoreCase(key);
  }
}
