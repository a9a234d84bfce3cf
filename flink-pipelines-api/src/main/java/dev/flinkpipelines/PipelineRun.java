package dev.flinkpipelines;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.resume.Launch;
import dev.flinkpipelines.internal.resume.RunProgress;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A pipeline that was started. Closing the handle cancels the job, which a later run resumes. */
public final class PipelineRun implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PipelineRun.class);
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration STOP_PATIENCE = Duration.ofMinutes(1);

  private final Launch launch;
  private final @Nullable JobClient job;
  private final CompletableFuture<?> result;
  private final RunProgress recorded;

  /** Why the job was cancelled, if that was because it could not be stopped. */
  private volatile @Nullable Exception stopFailure;

  /**
   * How far one flow is.
   *
   * @param rowsCommitted in this run; rows that land just before a failover may go uncounted
   * @param ended whether the flow has read all its input
   */
  public record Progress(long rowsCommitted, boolean ended) {}

  PipelineRun(Launch launch, @Nullable JobClient job) {
    this.launch = launch;
    this.job = job;
    this.recorded = launch.progress(job == null ? null : job.getJobID());
    this.result =
        job == null ? CompletableFuture.completedFuture(null) : job.getJobExecutionResult();
  }

  /** Returns Flink's own handle, or empty if every flow had finished and no job was needed. */
  public Optional<JobClient> job() {
    return Optional.ofNullable(job);
  }

  /** Returns whether the job has ended, in any way. */
  public boolean isDone() {
    return result.isDone();
  }

  /** Returns each flow's progress by name, as the job has recorded it in storage. */
  public Map<String, Progress> progress() throws IOException {
    Map<String, Progress> progress = new LinkedHashMap<>();
    for (String flow : recorded.flowNames()) {
      progress.put(flow, new Progress(recorded.rowsCommitted(flow), recorded.hasEnded(flow)));
    }
    return progress;
  }

  /** Returns what the run has done up to its last complete checkpoint. */
  public RunSummary summary() throws IOException {
    return job == null ? launch.runLog().withoutWork() : launch.runLog().summary();
  }

  /** Waits until a flow has committed at least this many rows in this run, or the job fails. */
  public void awaitCommit(String flow, long rows, Duration timeout) throws Exception {
    Deadline deadline = Deadline.fromNow(timeout);
    while (true) {
      boolean done = isDone();
      long committed = recorded.rowsCommitted(flow);
      if (committed >= rows) {
        return;
      } else if (done) {
        awaitTermination();
        throw new IllegalStateException(
            "Flow '%s' ended after %d of %d rows.".formatted(flow, committed, rows));
      } else if (deadline.isOverdue()) {
        throw new TimeoutException(
            "Flow '%s' committed %d of %d rows in %s.".formatted(flow, committed, rows, timeout));
      }
      Thread.sleep(POLL.toMillis());
    }
  }

  /** Waits for the job to end, and throws its failure. */
  public void awaitTermination() throws Exception {
    try {
      result.get();
      launch.runLog().awaitEnd();
    } catch (ExecutionException e) {
      launch.runLog().awaitEnd();
      throw Objects.requireNonNullElseGet(stopFailure, () -> launch.runLog().clearest(e));
    }
  }

  /** Commits all that was read, takes a savepoint for the next run, and ends the job. */
  public void stop() throws Exception {
    Deadline deadline = Deadline.fromNow(STOP_PATIENCE);
    while (job != null && !isDone()) {
      try {
        job.stopWithSavepoint(false, recorded.savepointFolder(), SavepointFormatType.CANONICAL)
            .get();
        break;
      } catch (ExecutionException | IllegalStateException e) {
        // Flink takes no savepoint while tasks are starting, restarting or finishing.
        if (deadline.isOverdue()) {
          throw e;
        }
        Thread.sleep(POLL.toMillis());
      }
    }
    awaitTermination();
  }

  /** Waits until a triggered job has processed what its sources held, and stops it. */
  void stopWhenCaughtUp() throws Exception {
    while (!hasCaughtUp()) {
      if (isDone()) {
        awaitTermination();
        throw new PipelineException(
            "The job was stopped before it had processed all that its sources held. The next run"
                + " goes on from there.");
      }
      Thread.sleep(POLL.toMillis());
    }
    stop();
  }

  /** Does the same for a caller who learns of a failure from the job's result. */
  void stopOrCancelWhenCaughtUp() {
    try {
      stopWhenCaughtUp();
    } catch (Exception e) {
      if (!isDone()) {
        stopFailure = e;
        close();
      }
    }
  }

  /** An outage of storage is waited out, as the job does. */
  private boolean hasCaughtUp() {
    try {
      return recorded.hasCaughtUp();
    } catch (IOException e) {
      LOG.debug("Cannot tell from storage whether the job has caught up.", e);
      return false;
    }
  }

  /** Ends the job at once. The next run goes on from the last checkpoint. */
  @Override
  public void close() {
    if (job != null && !isDone()) {
      try {
        job.cancel().join();
      } catch (CompletionException | IllegalStateException e) {
        // The job may have ended by itself meanwhile. If not, this wait fails.
        result.handle((value, failure) -> true).orTimeout(10, TimeUnit.SECONDS).join();
      }
      result.handle((value, failure) -> true).join();
      launch.runLog().awaitEnd();
    }
  }
}
