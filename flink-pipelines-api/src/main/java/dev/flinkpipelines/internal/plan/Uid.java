package dev.flinkpipelines.internal.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.internal.model.Scope;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.dag.Transformation;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of operator uids. Flink writes uids into a snapshot's metadata, so they are also
 * how a snapshot tells its generations and sinks.
 *
 * <pre>
 * fp1/flow/late/g0/op/OneInput+Map/0         the user's operator, by kind, name and occurrence
 * fp1/flow/late/g0/uid/dedupe                the user's operator, by the uid they gave it
 * fp1/flow/late/g0/gate                      the flow's gate
 * fp1/flow/late/g0/to-alerts/write           a sink's operator that a refresh resets
 * fp1/flow/late/to-alerts/s0/commit/delta    a sink's operator that outlives a refresh
 * </pre>
 *
 * @param text the whole uid
 * @param local what follows the prefixes
 */
public record Uid(
    String text,
    Scope scope,
    @Nullable Integer generation,
    @Nullable String sink,
    @Nullable Integer sinkGeneration,
    String local) {
  private static final Pattern FORM =
      Pattern.compile(
          "fp1/(flow|view|job)/([^/ :]+)/(?:g(\\d{1,9})/)?(?:to-([^/ :]+)/)?(?:s(\\d{1,9})/)?([^"
              + " :]+)");

  /** Finds our uid in an operator's. Flink adds words around a sink's uid for its committers. */
  public static Optional<Uid> find(@Nullable String operatorUid) {
    Matcher parts = FORM.matcher(operatorUid == null ? "" : operatorUid);
    if (!parts.find()) {
      return Optional.empty();
    }
    var scope =
        new Scope(Scope.Kind.valueOf(parts.group(1).toUpperCase(Locale.ROOT)), parts.group(2));
    return Optional.of(
        new Uid(
            parts.group(),
            scope,
            number(parts.group(3)),
            parts.group(4),
            number(parts.group(5)),
            parts.group(6)));
  }

  /** Returns the uid without its occurrence, if it has one. Equal results are alike operators. */
  public Optional<String> group() {
    return sink == null && local.startsWith("op/")
        ? Optional.of(text.substring(0, text.lastIndexOf('/')))
        : Optional.empty();
  }

  static String prefix(Scope scope, int generation) {
    return prefix(scope) + "g" + generation + "/";
  }

  static String prefix(Scope flow, int generation, String sink) {
    return prefix(flow, generation) + "to-" + sink + "/";
  }

  static String sinkPrefix(Scope flow, String sink, int sinkGeneration) {
    return prefix(flow) + "to-" + sink + "/s" + sinkGeneration + "/";
  }

  /** Gives a scope's operators their uids. The list's order decides the occurrences. */
  static void assign(Scope scope, int generation, List<Transformation<?>> operators) {
    Map<String, Integer> occurrences = new HashMap<>();
    for (Transformation<?> operator : operators) {
      String local;
      if (operator.getUid() != null) {
        local = "uid/" + URLEncoder.encode(operator.getUid(), UTF_8);
      } else {
        String group =
            URLEncoder.encode(
                operator.getClass().getSimpleName().replace("Transformation", "")
                    + " "
                    + stableName(operator.getName()),
                UTF_8);
        local = "op/" + group + "/" + (occurrences.merge(group, 1, Integer::sum) - 1);
      }
      operator.setUid(prefix(scope, generation) + local);
    }
  }

  /** Drops what changes between builds: arguments, identity hashes, lambda and planner counters. */
  static String stableName(String name) {
    return name.replaceAll("(?s)\\(.*", "")
        .replaceAll("\\[\\d+]|\\$\\d+|@\\p{XDigit}+|\\$\\$Lambda.*", "")
        .strip();
  }

  private static String prefix(Scope scope) {
    return "fp1/" + scope.kind().name().toLowerCase(Locale.ROOT) + "/" + scope.id() + "/";
  }

  private static @Nullable Integer number(@Nullable String digits) {
    return digits == null ? null : Integer.valueOf(digits);
  }
}
