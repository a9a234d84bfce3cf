package dev.flinkpipelines.internal.events;

import dev.flinkpipelines.RunSummary;
import java.time.Instant;
import java.util.Map;

/**
 * How a run ended.
 *
 * @param cause empty unless it failed
 */
public record RunEnd(Instant at, RunSummary.Outcome outcome, String cause) {
  static RunEnd of(Note note) {
    return new RunEnd(
        Instant.parse(note.text("at")),
        RunSummary.Outcome.valueOf(note.text("outcome")),
        note.text("cause"));
  }

  Note toNote() {
    return new Note(Map.of("at", at, "outcome", outcome, "cause", cause));
  }
}
