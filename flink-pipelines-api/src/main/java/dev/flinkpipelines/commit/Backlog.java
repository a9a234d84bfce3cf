package dev.flinkpipelines.commit;

import dev.flinkpipelines.runtime.Pause;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;

/**
 * Tells a flow's writers, through the JobManager, that too much waits for its commit. Messages
 * never fill a network buffer, so Flink's own back-pressure does not arise.
 */
public final class Backlog {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final String FULL = "full";
  private static final String ROOM = "room";
  private static final String READ = "";

  private final GlobalAggregateManager shared;
  private final String name;
  private final Pause pause;
  private long nextPollNanos = System.nanoTime();
  private String published = READ;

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
    this.shared = ((StreamingRuntimeContext) task).getGlobalAggregateManager();
    this.name = flow.sinkUid("backlog");
    this.pause = new Pause(task);
  }

  /** Only the commit operator calls it. */
  void publish(boolean isFull) throws IOException {
    String state = isFull ? FULL : ROOM;
    if (!state.equals(published)) {
      published = shared.updateGlobalAggregate(name, state, new Latest());
    }
  }

  public void barrierPassed() {
    pause.barrierPassed();
    nextPollNanos = System.nanoTime();
  }

  /** Waits while the backlog is full, but no longer than a {@link Pause} may. */
  public void awaitRoom() throws IOException, InterruptedException {
    if (System.nanoTime() - nextPollNanos >= 0) {
      while (pause.mayLast()
          && shared.updateGlobalAggregate(name, READ, new Latest()).equals(FULL)) {
        Thread.sleep(POLL);
      }
      nextPollNanos = System.nanoTime() + POLL.toNanos();
    }
  }

  /** Its values are strings because Flink's RPC layer cannot load the job's classes. */
  private static final class Latest implements AggregateFunction<String, String, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public String createAccumulator() {
      return ROOM;
    }

    @Override
    public String add(String value, String latest) {
      return value.equals(READ) ? latest : value;
    }

    @Override
    public String getResult(String latest) {
      return latest;
    }

    @Override
    public String merge(String one, String other) {
      return one;
    }
  }
}
