package dev.flinkpipelines.internal.events;

import dev.flinkpipelines.RunSummary;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Prints a run's summary. */
public final class Report {
  private Report() {}

  public static String of(RunSummary run) {
    List<String> lines = new ArrayList<>();
    lines.add(
        "Pipeline '%s', run %s: %s%s. Started %s from %s."
            .formatted(
                run.pipeline(),
                run.run(),
                outcome(run),
                run.ended()
                    .map(end ->
                        String.format(
                            Locale.ROOT,
                            " after %,.1f s",
                            Duration.between(run.started(), end).toMillis() / 1000.0))
                    .orElse(""),
                run.started().truncatedTo(ChronoUnit.SECONDS),
                run.from()));
    run.cause().ifPresent(cause -> lines.add("  Cause: " + cause));
    if (!run.refreshed().isEmpty()) {
      lines.add("  Refreshed: " + String.join(", ", run.refreshed()));
    }
    lines.addAll(flows(run));
    return String.join("\n", lines);
  }

  static String outcome(RunSummary run) {
    return run.outcome().name().toLowerCase(Locale.ROOT);
  }

  /** Returns a table of the flows, each followed by its expectations. */
  public static List<String> flows(RunSummary run) {
    int width =
        run.flows().entrySet().stream()
            .mapToInt(flow -> label(flow).length())
            .reduce("flow".length(), Math::max);
    String row = "  %-" + width + "s %13s %9s %9s";
    List<String> lines =
        new ArrayList<>(List.of(row.formatted("flow", "rows", "commits", "rejects")));
    for (Map.Entry<String, RunSummary.FlowCounts> flow : run.flows().entrySet()) {
      RunSummary.FlowCounts counts = flow.getValue();
      lines.add(
          row.formatted(
              label(flow),
              number(counts.rows()),
              number(counts.commits()),
              number(counts.rejects())));
      counts
          .expectations()
          .forEach((name, seen) ->
              lines.add(
                  "    expectation '%s': %s passed, %s failed"
                      .formatted(name, number(seen.passed()), number(seen.failed()))));
    }
    return lines;
  }

  private static String label(Map.Entry<String, RunSummary.FlowCounts> flow) {
    return flow.getKey() + " -> " + flow.getValue().target();
  }

  private static String number(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }
}
