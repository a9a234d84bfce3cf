package dev.flinkpipelines.internal.runtime;

import dev.flinkpipelines.internal.flink.RunningTask;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.util.function.RunnableWithException;
import org.jspecify.annotations.Nullable;

/**
 * Runs an operator's slow calls in order on a thread of their own, so that they hold up no
 * checkpoint. The first failure fails the task and stops all later work.
 */
public final class BackgroundWork implements AutoCloseable {
  private static final Duration CANCEL_GRACE = Duration.ofSeconds(10);

  private final RunningTask task;
  private final Function<Throwable, RuntimeException> blame;
  private final ExecutorService thread;
  private volatile @Nullable RuntimeException failure;
  private volatile boolean abandoned;

  public BackgroundWork(
      String name, Workers workers, RunningTask task, Function<Throwable, RuntimeException> blame) {
    this.task = task;
    this.blame = blame;
    this.thread = workers.lane(name);
  }

  /** Queues work, unless {@link #close} was called. */
  public synchronized void submit(RunnableWithException work) {
    if (thread.isShutdown()) {
      return;
    }
    thread.execute(() -> {
      try {
        if (failure == null && !abandoned) {
          Thread.currentThread().setContextClassLoader(task.classLoader());
          work.run();
        }
      } catch (Throwable t) {
        failure = blame.apply(t);
        if (!abandoned) {
          task.fail(failure);
        }
      }
    });
  }

  /** Waits a while for the work submitted so far, and throws its failure. */
  public void awaitAtMost(Duration patience) throws InterruptedException, ExecutionException {
    try {
      thread.submit(() -> true).get(patience.toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException _) {
      // It goes on, and a later failure fails the task.
    }
    if (failure != null) {
      throw failure;
    }
  }

  /**
   * Waits for the work submitted so far, while the task goes on answering checkpoints. Waiting in
   * {@link #close} instead would hold up the checkpoints, and so the commits, of the whole job.
   */
  public void awaitServingCheckpoints() throws InterruptedException {
    MailboxExecutor mailbox = task.checkpointMailbox();
    var done = new AtomicBoolean();
    submit(() -> mailbox.execute(() -> done.set(true), "Background work is done"));
    while (!done.get()) {
      mailbox.yield();
    }
  }

  /**
   * Waits for all work and rethrows its failure, so that a task never finishes or stops with work
   * undone. A task that is cancelled or failing abandons the work instead.
   */
  @Override
  public void close() throws InterruptedException {
    synchronized (this) {
      thread.shutdown();
    }
    // Flink does not interrupt a task that is closing its operators, hence the polling.
    while (!task.isCancelledOrFailing()) {
      if (thread.awaitTermination(20, TimeUnit.MILLISECONDS)) {
        if (failure != null) {
          throw failure;
        }
        return;
      }
    }
    abandoned = true;
    thread.shutdownNow();
    thread.awaitTermination(CANCEL_GRACE.toMillis(), TimeUnit.MILLISECONDS);
  }
}
