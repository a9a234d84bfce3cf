package dev.flinkpipelines.internal.query;

import dev.flinkpipelines.internal.flink.Transformations;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.dag.Transformation;

/**
 * Stands for what the state of a flow's queries means. It is stored as the end of an operator's
 * name, {@code (plan 1-2.3-DIGEST)}, since a snapshot's metadata holds those names and Flink
 * ignores them on a restore.
 *
 * @param scheme the version of this format and that of Flink, whose planner words the plan
 */
public record Fingerprint(String scheme, String digest) {
  private static final String SCHEME = "1-" + FlinkVersion.current();
  private static final Pattern NAME =
      Pattern.compile("(?s)(.*) \\(plan ([\\d.-]+)-(\\p{XDigit}{12})\\)");

  /**
   * Returns the fingerprint of a stream, unless no query on the way to it has state.
   *
   * @param keptBy the key under which the flow itself keeps the stream's rows, if it does
   */
  public static Optional<Fingerprint> of(Transformation<?> stream, List<Integer> keptBy) {
    Function<Transformation<?>, Lineage> lineages = Lineage.upTo(stream);
    List<Object> states = new ArrayList<>();
    for (Transformation<?> operator : Step.upTo(stream)) {
      if (Transformations.isKeyed(operator) && Step.of(operator).isPresent()) {
        states.add(lineages.apply(operator).rows());
      }
    }
    if (!keptBy.isEmpty()) {
      Lineage result = lineages.apply(stream);
      states.add(List.of(result.rows(), result.columns(), keptBy));
    }
    return states.isEmpty()
        ? Optional.empty()
        : Optional.of(new Fingerprint(SCHEME, Lineage.digest(states).substring(24)));
  }

  /** Returns the fingerprint of an operator of our own, which no version of Flink changes. */
  public static Fingerprint ofSettings(Object... parts) {
    return new Fingerprint("1", Lineage.digest(parts).substring(24));
  }

  /** Returns text that stands for these parts, in hexadecimal digits and dashes. */
  public static String digestOf(Object... parts) {
    return Lineage.digest(parts);
  }

  private static Optional<Fingerprint> in(String name) {
    Matcher parts = NAME.matcher(name);
    return parts.matches()
        ? Optional.of(new Fingerprint(parts.group(2), parts.group(3)))
        : Optional.empty();
  }

  /** Returns an operator's name as it was before {@link #mark}. */
  public static String unmark(String name) {
    return NAME.matcher(name).replaceFirst("$1");
  }

  /** Returns whether two operators' names show that their plans differ. */
  public static boolean differ(String one, String other) {
    return in(one)
        .flatMap(first ->
            in(other).filter(second -> first.scheme.equals(second.scheme) && !first.equals(second)))
        .isPresent();
  }

  public String mark(String name) {
    return name + " (plan " + scheme + "-" + digest + ")";
  }
}
