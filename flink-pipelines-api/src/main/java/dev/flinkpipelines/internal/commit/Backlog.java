package dev.flinkpipelines.internal.commit;

import dev.flinkpipelines.internal.flink.JobFlag;
import dev.flinkpipelines.internal.runtime.Pause;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.jspecify.annotations.Nullable;

/**
 * Tells a flow's writers, through the JobManager, that too much waits for its commit. Messages
 * never fill a network buffer, so Flink's own back-pressure does not arise.
 */
public final class Backlog {
  private static final Duration POLL = Duration.ofMillis(100);

  private final JobFlag full;
  private final Pause pause;
  private long nextPollNanos = System.nanoTime();
  private @Nullable Boolean published;

  /**
   * What may wait in epochs whose checkpoint is complete. Others never count, since a paused writer
   * delays the barrier that they need.
   *
   * @param bytes as {@link CommitProtocol#weigh} counts them
   * @param age of the oldest, once another waits behind it
   */
  public record Limit(long bytes, Duration age) {
    /** Messages sit on the heap and in every checkpoint. */
    public static final long STATE_BYTES = 32 << 20;

    public static Limit ofBytes(long bytes) {
      return new Limit(bytes, ChronoUnit.FOREVER.getDuration());
    }
  }

  public Backlog(FlowContext<?> flow, RuntimeContext task) {
    this.full = new JobFlag(task, flow.sinkUid("backlog"));
    this.pause = new Pause(task);
  }

  /** Only the commit operator calls it, and always for the same shard. */
  void publish(int shard, boolean isFull) throws IOException {
    if (published == null || published != isFull) {
      full.set(shard, isFull);
      published = isFull;
    }
  }

  public void barrierPassed() {
    pause.barrierPassed();
    nextPollNanos = System.nanoTime();
  }

  /** Waits while the backlog is full, but no longer than a {@link Pause} may. */
  public void awaitRoom() throws IOException, InterruptedException {
    if (System.nanoTime() - nextPollNanos >= 0) {
      while (pause.mayKeepWaiting() && full.isUp()) {
        Thread.sleep(POLL);
      }
      nextPollNanos = System.nanoTime() + POLL.toNanos();
    }
  }
}
