package dev.flinkpipelines.internal.events;

import dev.flinkpipelines.RunSummary;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * What one subtask of an operator had counted in a run, by a checkpoint. It is part of stored
 * state.
 *
 * @param counter the same for all attempts of the subtask that go on from each other
 * @param checkpoint the first that held these totals
 */
public record Counts(
    String run, String flow, String counter, long checkpoint, Map<String, Long> totals) {
  public static final String ROWS = "rows";

  /** Is 1 once a run's opening events are sent, so that a failover does not send them again. */
  static final String ANNOUNCED = "announced";

  public static final String COMMITS = "commits";
  public static final String REJECTS = "rejects";

  /** These two are followed by an expectation's name. */
  public static final String PASSED = "passed/";

  public static final String FAILED = "failed/";

  static Counts of(Note note) {
    return new Counts(
        note.text("run"),
        note.text("flow"),
        note.text("counter"),
        note.number("checkpoint"),
        note.numbers("totals"));
  }

  Note toNote() {
    return new Note(
        Map.of(
            "run",
            run,
            "flow",
            flow,
            "counter",
            counter,
            "checkpoint",
            checkpoint,
            "totals",
            totals));
  }

  String fileName() {
    return String.format(Locale.ROOT, "%s_%018d.json", counter, checkpoint);
  }

  /** Returns what some totals say of a flow. */
  static RunSummary.FlowCounts ofFlow(
      String target, List<String> expectations, Map<String, Long> totals) {
    ToLongFunction<String> total = name -> totals.getOrDefault(name, 0L);
    Map<String, RunSummary.ExpectationCounts> seen = new LinkedHashMap<>();
    expectations.forEach(name ->
        seen.put(
            name,
            new RunSummary.ExpectationCounts(
                total.applyAsLong(PASSED + name), total.applyAsLong(FAILED + name))));
    return new RunSummary.FlowCounts(
        target,
        total.applyAsLong(ROWS),
        total.applyAsLong(COMMITS),
        total.applyAsLong(REJECTS),
        Collections.unmodifiableMap(seen));
  }
}
