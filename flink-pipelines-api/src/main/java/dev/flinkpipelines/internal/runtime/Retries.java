package dev.flinkpipelines.internal.runtime;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.failure.RetryLaterException;
import dev.flinkpipelines.internal.flink.TaskSettings;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.util.ExceptionUtils;

/**
 * Decides whether the user's code is called again after a failure, and when. On a cluster an outage
 * is waited out however long it lasts, since a restart would hold up the other flows too.
 */
public final class Retries {
  private static final Duration FIRST_PAUSE = Duration.ofMillis(500);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
  private static final Duration LONGEST_ASKED_PAUSE = Duration.ofHours(1);

  /** In a test or an IDE, a failure that lasts is a bug that would look like a hang. */
  private static final Duration LOCAL_PATIENCE = Duration.ofSeconds(90);

  /** A client library may well answer a lost connection with a NullPointerException. */
  private static final int ATTEMPTS_OF_A_BUG = 6;

  private static final int ATTEMPTS_AFTER_A_STOP = 3;

  private final Optional<Integer> attempts;
  private final boolean isLocal;
  private final CountDownLatch stop = new CountDownLatch(1);

  Retries(Optional<Integer> attempts, boolean isLocal) {
    this.attempts = attempts;
    this.isLocal = isLocal;
  }

  /**
   * Returns the rules for a task.
   *
   * @param attempts the user's own limit
   */
  public static Retries of(RuntimeContext task, Optional<Integer> attempts) {
    return new Retries(
        attempts,
        TaskSettings.of(task)
            .getOptional(DeploymentOptions.TARGET)
            .orElse("")
            .matches("local|minicluster"));
  }

  /** Returns whether the same input would make the same code fail again. */
  public static boolean isBug(Throwable failure) {
    return switch (failure) {
      case NullPointerException _,
          ClassCastException _,
          IllegalArgumentException _,
          IndexOutOfBoundsException _,
          ArithmeticException _,
          UnsupportedOperationException _,
          RejectedRowException _,
          Error _ ->
          true;
      case CompletionException _, ExecutionException _ ->
          failure.getCause() != null && isBug(failure.getCause());
      default -> false;
    };
  }

  /** Cuts the patience short, so that a stop returns. Any thread may call it. */
  public void stopping() {
    stop.countDown();
  }

  /** Begins to count the failures of one piece of work. */
  public Series begin() {
    return new Series();
  }

  /** The attempts at one piece of work. One thread uses it. */
  public final class Series {
    private final long beganNanos = System.nanoTime();
    private Duration paused = Duration.ZERO;
    private Duration asked = Duration.ZERO;
    private int failures;
    private int bugs;
    private int sinceStop;

    private Series() {}

    /**
     * Returns the pause before the next attempt.
     *
     * @param what begins the error, as in "its handler failed on batch 7"
     * @throws PipelineException if there is to be none
     */
    public Duration pauseAfter(Throwable failure, String what) {
      ExceptionUtils.findThrowable(failure, PipelineException.class)
          .ifPresent(own -> {
            throw own;
          });
      if (stop.getCount() == 0
          && (++sinceStop >= ATTEMPTS_AFTER_A_STOP || failure instanceof TimeoutException)) {
        throw new PipelineException(
            what
                + ", and the job is stopping. Its savepoint holds the pending rows, and the next"
                + " run delivers them: "
                + failure,
            failure);
      }
      Optional<RetryLaterException> request =
          ExceptionUtils.findThrowable(failure, RetryLaterException.class);
      if (request.isPresent()) {
        Duration pause = Collections.min(List.of(request.get().pause(), LONGEST_ASKED_PAUSE));
        asked = asked.plus(pause);
        return Collections.max(List.of(pause, FIRST_PAUSE));
      }
      failures++;
      bugs += isBug(failure) ? 1 : 0;
      Duration lasted =
          Collections.max(
              List.of(paused, Duration.ofNanos(System.nanoTime() - beganNanos).minus(asked)));
      if (attempts
          .map(limit -> failures >= limit)
          .orElse(bugs >= ATTEMPTS_OF_A_BUG || (isLocal && lasted.compareTo(LOCAL_PATIENCE) > 0))) {
        throw new PipelineException("%s, %d times: %s".formatted(what, failures, failure), failure);
      }
      Duration pause =
          Collections.min(
              List.of(FIRST_PAUSE.multipliedBy(1L << Math.min(failures - 1, 10)), LONGEST_PAUSE));
      paused = paused.plus(pause);
      return pause;
    }

    /** Waits out the pause of {@link #pauseAfter}, which a stop cuts short. */
    public void awaitNextAttempt(Throwable failure, String what) throws InterruptedException {
      if (stop.await(pauseAfter(failure, what).toNanos(), TimeUnit.NANOSECONDS)) {
        Thread.sleep(FIRST_PAUSE);
      }
    }
  }
}
