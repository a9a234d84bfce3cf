package dev.flinkpipelines.runtime;

import java.time.Duration;

/** The pause before the user's code is called again. */
public final class Backoff {
  private static final Duration FIRST = Duration.ofMillis(500);
  private static final Duration LONGEST = Duration.ofSeconds(30);

  private Backoff() {}

  /** Returns the pause after a number of failures, counted from 1. */
  public static Duration after(int failures) {
    Duration doubled = FIRST.multipliedBy(1L << Math.min(failures - 1, 10));
    return doubled.compareTo(LONGEST) < 0 ? doubled : LONGEST;
  }
}
