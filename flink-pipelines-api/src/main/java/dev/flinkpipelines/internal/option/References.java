package dev.flinkpipelines.internal.option;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Option values of the form {@code ${env:NAME}} and {@code ${file:PATH}}. */
public final class References {
  private static final Pattern REFERENCE =
      Pattern.compile("\\$\\{\\s*(env|file)\\s*:([^}]*[^}\\s][^}]*)}", Pattern.CASE_INSENSITIVE);
  private static final Pattern OPENING =
      Pattern.compile("\\$\\{\\s*(env|file)\\s*:", Pattern.CASE_INSENSITIVE);
  private static final int MAX_REFERENCE_LENGTH = 4096;
  private static final int MAX_FILE_BYTES = 1 << 20;

  private References() {}

  public static boolean isReference(String value) {
    return value.length() <= MAX_REFERENCE_LENGTH && REFERENCE.matcher(value).matches();
  }

  /** Returns whether the value holds a reference that is broken, or is only a part of it. */
  public static boolean isMalformed(String value) {
    return OPENING.matcher(value).find() && !isReference(value);
  }

  public static String resolve(String key, String value, Consumer<String> problems) {
    Matcher reference = REFERENCE.matcher(value);
    if (!isReference(value) || !reference.matches()) {
      return value;
    }
    String target = reference.group(2).strip();
    if (reference.group(1).equalsIgnoreCase("env")) {
      String variable = System.getenv(target);
      if (variable != null) {
        return variable;
      }
      problems.accept(
          "option '%s' names the environment variable %s, which is not set on the TaskManager."
              .formatted(key, target));
      return value;
    }
    try {
      if (Files.size(Path.of(target)) <= MAX_FILE_BYTES) {
        return Files.readString(Path.of(target));
      }
      problems.accept(
          "option '%s' names the file %s, which is larger than 1 MB.".formatted(key, target));
    } catch (CharacterCodingException e) {
      problems.accept(
          "option '%s' names the file %s, which is not UTF-8 text. Save it as that."
              .formatted(key, target));
    } catch (IOException | InvalidPathException e) {
      problems.accept(
          "option '%s' names the file %s, which the TaskManager cannot read (%s)."
              .formatted(key, target, e.getClass().getSimpleName()));
    }
    return value;
  }
}
