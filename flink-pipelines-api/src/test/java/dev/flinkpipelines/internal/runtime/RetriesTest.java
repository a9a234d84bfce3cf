package dev.flinkpipelines.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.RetryLaterException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;

class RetriesTest {
  private final Exception outage = new IOException("Connection refused");

  private final Retries onCluster = new Retries(Optional.empty(), false);

  /** Returns the pauses until the series gives up, or until they add up to a day. */
  private static Duration patience(Retries retries, Throwable failure) {
    Retries.Series series = retries.begin();
    Duration total = Duration.ZERO;
    try {
      while (total.toDays() == 0) {
        total = total.plus(series.pauseAfter(failure, "it failed"));
      }
    } catch (PipelineException e) {
      assertThat(e).hasStackTraceContaining(failure.toString());
    }
    return total;
  }

  @Test
  void aClusterWaitsOutAnyOutageAndALocalRunAMinuteAndAHalf() {
    assertThat(patience(onCluster, outage)).isGreaterThanOrEqualTo(Duration.ofDays(1));
    assertThat(patience(new Retries(Optional.empty(), true), outage))
        .isEqualTo(Duration.ofMillis(91_500));
  }

  @Test
  void aBugIsFinalSoonAndARefusalAtOnce() {
    assertThat(patience(onCluster, new NullPointerException()))
        .isEqualTo(Duration.ofMillis(15_500));
    assertThat(patience(onCluster, new AssertionError())).isEqualTo(Duration.ofMillis(15_500));
    assertThat(patience(onCluster, new PipelineException("No"))).isZero();
  }

  @Test
  void aPauseThatIsAskedForCountsAsNoAttempt() {
    Retries.Series series = new Retries(Optional.of(2), true).begin();

    assertThat(series.pauseAfter(new RetryLaterException(Duration.ofMinutes(5)), "")).hasMinutes(5);
    assertThat(series.pauseAfter(new RetryLaterException(Duration.ofDays(5)), "")).hasHours(1);
    assertThat(series.pauseAfter(outage, "")).hasMillis(500);
    assertThatThrownBy(() -> series.pauseAfter(outage, "it failed"))
        .hasMessageStartingWith("it failed, 2 times");
  }

  @Test
  void aStopEndsThePatience() {
    onCluster.stopping();

    assertThat(patience(onCluster, outage)).isEqualTo(Duration.ofMillis(1500));
  }

  @Test
  void aBugInsideAFutureIsStillOne() {
    var bug = new NullPointerException();
    assertThat(patience(onCluster, new CompletionException(new ExecutionException(bug))))
        .isEqualTo(Duration.ofMillis(15_500));
  }
}
