package dev.flinkpipelines.internal.flink;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.UUID;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * A lock between the tasks of one job, kept by its JobManager. It lapses a minute after it is
 * taken, even if its holder is still at work.
 */
public final class JobLock {
  private static final Duration LEASE = Duration.ofMinutes(1);
  private static final Duration POLL = Duration.ofMillis(50);

  private JobLock() {}

  /** Runs work while no other task holds the lock of that name. Outside a job, it just runs it. */
  public static void run(RuntimeContext task, String name, ThrowingRunnable<IOException> work)
      throws IOException {
    if (!(task instanceof StreamingRuntimeContext streaming)) {
      work.run();
      return;
    }
    GlobalAggregateManager shared = streaming.getGlobalAggregateManager();
    String self = UUID.randomUUID().toString();
    try {
      while (!shared.updateGlobalAggregate("lock " + name, self, new Holder(true)).equals(self)) {
        Thread.sleep(POLL.toMillis());
      }
      work.run();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } finally {
      shared.updateGlobalAggregate("lock " + name, self, new Holder(false));
    }
  }

  private record Lease(String task, long sinceNanos) {
    static final Lease FREE = new Lease("", 0);
  }

  /**
   * Runs on the JobManager, so there is only one clock. Its input and result are strings because
   * Flink's RPC layer cannot load the job's classes.
   */
  private static final class Holder implements AggregateFunction<String, Lease, String> {
    private static final long serialVersionUID = 1L;

    private final boolean acquires;

    Holder(boolean acquires) {
      this.acquires = acquires;
    }

    @Override
    public Lease createAccumulator() {
      return Lease.FREE;
    }

    @Override
    public String getResult(Lease lease) {
      return lease.task();
    }

    @Override
    public Lease merge(Lease one, Lease other) {
      return one;
    }

    @Override
    public Lease add(String task, Lease lease) {
      if (!acquires) {
        return lease.task().equals(task) ? Lease.FREE : lease;
      }
      return lease.equals(Lease.FREE) || System.nanoTime() - lease.sinceNanos() > LEASE.toNanos()
          ? new Lease(task, System.nanoTime())
          : lease;
    }
  }
}
