package dev.flinkpipelines.internal.wording;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.ToIntFunction;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Puts names into error messages. */
public final class Names {
  private Names() {}

  /** Returns {@code 'a', 'b'}. */
  public static String quoted(Collection<String> names) {
    return names.stream().map(name -> "'" + name + "'").collect(joining(", "));
  }

  /** Returns a sentence, with a leading space, that offers the nearest name or else all of them. */
  public static String suggest(String unknown, Collection<String> known) {
    return nearest(unknown, known)
        .map(name -> " Did you mean '" + name + "'?")
        .orElseGet(
            () -> known.isEmpty() ? "" : " Choose from " + quoted(new TreeSet<>(known)) + ".");
  }

  /** Returns the known name that a slip of the fingers could have turned into this one. */
  public static Optional<String> nearest(String unknown, Collection<String> known) {
    var limited = new LevenshteinDistance(Math.max(2, Math.min(unknown.length() / 3, 4)));
    String typed = unknown.toLowerCase(Locale.ROOT);
    ToIntFunction<String> distance = name -> limited.apply(typed, name.toLowerCase(Locale.ROOT));
    return known.stream()
        .sorted()
        .filter(name -> distance.applyAsInt(name) >= 0)
        .min(Comparator.comparingInt(distance));
  }
}
