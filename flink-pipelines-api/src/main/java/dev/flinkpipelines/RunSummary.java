package dev.flinkpipelines;

import dev.flinkpipelines.internal.events.Report;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What one run did, as the pipeline's event log has it. {@link #toString} prints a report.
 *
 * @param run the run's id, by which runs sort
 * @param from the snapshot that it went on from, or {@code the beginning}
 * @param cause why it failed
 * @param refreshed the flows and tables that it started anew
 * @param flows by name, in the order of their declaration
 */
public record RunSummary(
    String pipeline,
    String run,
    String from,
    Instant started,
    Optional<Instant> ended,
    Outcome outcome,
    Optional<String> cause,
    List<String> refreshed,
    Map<String, FlowCounts> flows) {

  /** How a run ended. */
  public enum Outcome {
    /** It is running, or its cluster was killed. */
    UNFINISHED,
    /** It has processed all its input or, if it was triggered, all that was available. */
    COMPLETED,
    /** It was stopped with a savepoint. */
    STOPPED,
    CANCELLED,
    FAILED
  }

  /**
   * What a flow did up to the run's last complete checkpoint. A row that a failover reads again
   * counts once.
   *
   * @param rows those that its target took, or takes with a pending commit
   * @param commits the checkpoints that had rows: each counts once, or once for each writer if
   *     those commit by themselves
   * @param rejects the rows that its target could not take, and that went to its quarantine
   */
  public record FlowCounts(
      String target,
      long rows,
      long commits,
      long rejects,
      Map<String, ExpectationCounts> expectations) {}

  /** The rows that an expectation has seen. */
  public record ExpectationCounts(long passed, long failed) {}

  @Override
  public String toString() {
    return Report.of(this);
  }
}
