package dev.flinkpipelines.internal.runtime;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.ExecutorUtils;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Lets a task hand the second half of its work to a helper thread, one piece at a time: the task
 * fills one buffer while the helper drains the other. One thread uses it.
 */
public final class Offload implements AutoCloseable {
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(10);

  private final ExecutorService helper;
  private Future<?> running = CompletableFuture.completedFuture(true);

  public Offload(String name, Workers workers) {
    helper = workers.lane(name);
  }

  /**
   * Queues a piece, and waits for the previous one. In the other order the helper would sit idle
   * while two threads wake up.
   */
  public void start(ThrowingRunnable<IOException> work) throws IOException {
    Future<?> previous = running;
    running =
        helper.submit(() -> {
          await(previous);
          work.run();
          return true;
        });
    await(previous);
  }

  /**
   * Waits for the last piece. Once one has failed, no later one runs and every call throws its
   * failure.
   */
  public void await() throws IOException {
    await(running);
  }

  private static void await(Future<?> piece) throws IOException {
    try {
      piece.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } catch (ExecutionException e) {
      ExceptionUtils.rethrowIOException(e.getCause());
    }
  }

  @Override
  public void close() {
    helper.shutdownNow();
    ExecutorUtils.gracefulShutdown(CLOSE_PATIENCE.toMillis(), TimeUnit.MILLISECONDS, helper);
  }
}
