package dev.flinkpipelines.failure;

import java.time.Duration;

/**
 * Asks for a pause before a handler, sender or committer is called again, as HTTP's {@code
 * Retry-After} does. It does not count as a failed attempt.
 */
public final class RetryLaterException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final Duration pause;

  /** Asks for a pause. One of more than an hour is cut to that. */
  public RetryLaterException(Duration pause) {
    super("The destination asks for a pause of " + pause);
    this.pause = pause;
  }

  public Duration pause() {
    return pause;
  }
}
