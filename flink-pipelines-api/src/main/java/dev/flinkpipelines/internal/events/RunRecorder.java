package dev.flinkpipelines.internal.events;

import dev.flinkpipelines.RunSummary;
import dev.flinkpipelines.internal.flink.JobObserver;
import dev.flinkpipelines.internal.storage.RunStorage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.apache.flink.util.function.RunnableWithException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes a run's start and end to the event log, from the JobManager.
 *
 * @param held the uids of the sources at whose ends a triggered run is stopped
 */
public record RunRecorder(
    RunStorage storage, RunStart start, Set<String> held, JobFailures failures)
    implements JobObserver {
  /** How long storage may hold up the JobManager. */
  public static final Duration PATIENCE = Duration.ofSeconds(10);

  private static final Logger LOG = LoggerFactory.getLogger(RunRecorder.class);

  @Override
  public void started() {
    EventLog log = EventLog.of(storage.pipeline());
    record(() -> {
      log.begin(start);
      log.prune();
    });
  }

  @Override
  public void ended(End end, @Nullable Throwable cause) {
    record(() ->
        EventLog.of(storage.pipeline())
            .end(
                start.run(),
                new RunEnd(
                    Instant.now(), outcome(end), cause == null ? "" : failures.cause(cause))));
  }

  private RunSummary.Outcome outcome(End end) throws IOException {
    return switch (end) {
      case FINISHED -> RunSummary.Outcome.COMPLETED;
      case STOPPED ->
          !held.isEmpty() && storage.catchUp().marks().haveEnded(held)
              ? RunSummary.Outcome.COMPLETED
              : RunSummary.Outcome.STOPPED;
      case CANCELLED -> RunSummary.Outcome.CANCELLED;
      case FAILED -> RunSummary.Outcome.FAILED;
    };
  }

  private void record(RunnableWithException work) {
    try {
      Thread.startVirtualThread(
              () -> {
                try {
                  work.run();
                } catch (Exception e) {
                  LOG.warn("Could not write the event log in {}.", storage.pipeline(), e);
                }
              })
          .join(PATIENCE.toMillis());
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }
}
