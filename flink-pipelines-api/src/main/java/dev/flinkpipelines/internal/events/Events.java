package dev.flinkpipelines.internal.events;

import dev.flinkpipelines.PipelineEvent;
import dev.flinkpipelines.RunSummary;
import dev.flinkpipelines.internal.storage.RunId;
import java.io.IOException;
import java.io.Serializable;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the rows of one run's event log. */
public record Events(String pipeline, String run) implements Serializable {
  /**
   * Returns what a run sends first: its own start, and what earlier runs could not send. That is
   * the end of the last one that took a checkpoint, and all of those after it.
   */
  public static List<PipelineEvent> openingEvents(
      EventLog log, RunStart own, Predicate<RunId> tookCheckpoint) throws IOException {
    Deque<PipelineEvent> openingEvents = new ArrayDeque<>(started(own));
    for (RunStart earlier : log.starts().reversed()) {
      openingEvents.addFirst(ended(earlier, log.end(earlier.run()), own.at()));
      if (tookCheckpoint.test(RunId.parse(earlier.run()))) {
        break;
      }
      started(earlier).reversed().forEach(openingEvents::addFirst);
    }
    return List.copyOf(openingEvents);
  }

  private static List<PipelineEvent> started(RunStart start) {
    var events = new Events(start.pipeline(), start.run());
    return Stream.concat(
            Stream.of(events.plain(start.at(), "run_started", null, start.from())),
            start.refreshed().stream().map(name -> events.plain(start.at(), "refresh", null, name)))
        .toList();
  }

  private static PipelineEvent ended(RunStart start, Optional<RunEnd> end, Instant noticed) {
    RunSummary run = start.summary(Map.of(), end);
    return new Events(start.pipeline(), start.run())
        .plain(
            run.ended().orElse(noticed),
            "run_ended",
            null,
            Report.outcome(run) + run.cause().map(cause -> ": " + cause).orElse(""));
  }

  PipelineEvent flowEnded(String flow) {
    return plain(Instant.now(), "flow_ended", flow, null);
  }

  /** Returns the events for what a flow's counts have gained. */
  List<PipelineEvent> progress(String flow, Map<String, Long> gains) {
    Instant now = Instant.now();
    List<String> expectations =
        gains.keySet().stream()
            .filter(name -> name.contains("/"))
            .map(name -> name.substring(name.indexOf('/') + 1))
            .distinct()
            .sorted()
            .toList();
    RunSummary.FlowCounts counts = Counts.ofFlow("", expectations, gains);
    List<PipelineEvent> events = new ArrayList<>();
    events.add(
        new PipelineEvent(
            pipeline,
            run,
            now,
            "flow_progress",
            flow,
            counts.rows(),
            counts.commits(),
            counts.rejects(),
            null,
            null,
            null,
            null));
    counts
        .expectations()
        .forEach((name, seen) ->
            events.add(
                new PipelineEvent(
                    pipeline,
                    run,
                    now,
                    "expectation",
                    flow,
                    null,
                    null,
                    null,
                    name,
                    seen.passed(),
                    seen.failed(),
                    null)));
    return events;
  }

  private PipelineEvent plain(
      Instant at, String type, @Nullable String flow, @Nullable String detail) {
    return new PipelineEvent(
        pipeline, run, at, type, flow, null, null, null, null, null, null, detail);
  }
}
