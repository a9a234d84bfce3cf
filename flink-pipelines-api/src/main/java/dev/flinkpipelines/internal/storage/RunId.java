package dev.flinkpipelines.internal.storage;

import java.io.Serializable;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;

/** One submission of a pipeline. The suffix orders two runs that were submitted at once. */
public record RunId(long number, String suffix) implements Comparable<RunId>, Serializable {
  static final String FORM = "\\d{8,18}-[0-9a-f]{8}";

  static RunId after(Optional<RunId> newest) {
    return new RunId(
        newest.map(RunId::number).orElse(0L) + 1, UUID.randomUUID().toString().substring(0, 8));
  }

  public static RunId parse(String name) {
    int dash = name.indexOf('-');
    return new RunId(Long.parseLong(name.substring(0, dash)), name.substring(dash + 1));
  }

  @Override
  public int compareTo(RunId other) {
    return number != other.number
        ? Long.compare(number, other.number)
        : suffix.compareTo(other.suffix);
  }

  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%08d-%s", number, suffix);
  }
}
