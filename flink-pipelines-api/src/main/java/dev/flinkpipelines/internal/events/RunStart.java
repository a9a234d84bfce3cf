package dev.flinkpipelines.internal.events;

import dev.flinkpipelines.RunSummary;
import java.io.Serializable;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What is known of a run before it is submitted. */
public record RunStart(
    String pipeline, String run, Instant at, String from, List<String> refreshed, List<Flow> flows)
    implements Serializable {
  /** A flow as it was declared. */
  public record Flow(String name, String target, List<String> expectations)
      implements Serializable {}

  static RunStart of(Note note) {
    return new RunStart(
        note.text("pipeline"),
        note.text("run"),
        Instant.parse(note.text("at")),
        note.text("from"),
        note.list("refreshed", String.class),
        note.list("flows", Note.class).stream()
            .map(flow ->
                new Flow(
                    flow.text("name"),
                    flow.text("target"),
                    flow.list("expectations", String.class)))
            .toList());
  }

  Note toNote() {
    return new Note(
        Map.of(
            "pipeline",
            pipeline,
            "run",
            run,
            "at",
            at,
            "from",
            from,
            "refreshed",
            refreshed,
            "flows",
            flows.stream()
                .map(flow ->
                    Map.of(
                        "name",
                        flow.name(),
                        "target",
                        flow.target(),
                        "expectations",
                        flow.expectations()))
                .toList()));
  }

  /** Returns the summary of this run, given each flow's totals and its end. */
  public RunSummary summary(Map<String, Map<String, Long>> totals, Optional<RunEnd> end) {
    Map<String, RunSummary.FlowCounts> counts = new LinkedHashMap<>();
    flows.forEach(flow ->
        counts.put(
            flow.name(),
            Counts.ofFlow(
                flow.target(), flow.expectations(), totals.getOrDefault(flow.name(), Map.of()))));
    return new RunSummary(
        pipeline,
        run,
        from,
        at,
        end.map(RunEnd::at),
        end.map(RunEnd::outcome).orElse(RunSummary.Outcome.UNFINISHED),
        end.map(RunEnd::cause).filter(cause -> !cause.isEmpty()),
        refreshed,
        Collections.unmodifiableMap(counts));
  }
}
