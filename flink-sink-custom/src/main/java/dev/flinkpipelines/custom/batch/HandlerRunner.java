package dev.flinkpipelines.custom.batch;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.BatchSettings;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.runtime.Backoff;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.TimeUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls the user's handler on a thread of its own, so that a call can be timed out, and retries it.
 */
final class HandlerRunner<T> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HandlerRunner.class);
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(10);

  private final FlowContext<T> flow;
  private final BatchHandler<T> handler;
  private final BatchOutputs<T> outputs;
  private final int retries;
  private final Duration timeout;
  private final ExecutorService thread;
  private final ClassLoader classes;
  private final Counter failures;
  private boolean isOpen;

  HandlerRunner(
      FlowContext<T> flow, BatchHandler<T> handler, SinkOptions options, RuntimeContext task) {
    this.flow = flow;
    this.handler = handler;
    this.outputs = new BatchOutputs<>(flow, task);
    this.retries = options.get(BatchSettings.RETRIES);
    this.timeout = options.get(BatchSettings.TIMEOUT);
    this.thread =
        Executors.newSingleThreadExecutor(
            new ExecutorThreadFactory("batch-handler-" + flow.flow()));
    this.classes = task.getUserCodeClassLoader();
    this.failures = task.getMetricGroup().counter("handlerFailures");
  }

  void handle(String streamId, long id, long size, Iterable<T> rows) throws InterruptedException {
    for (int attempt = 1; ; attempt++) {
      Future<?> call =
          thread.submit(() -> call(new Batch<>(flow.flow(), streamId, id, size, rows, outputs)));
      try {
        call.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        return;
      } catch (TimeoutException e) {
        // A second call could overlap with one that ignores the interrupt.
        throw flow.fail(
            "its handler did not return from batch %d within %s. Raise timeout(...) to get it through; maxRows(...) bounds only the batches after it."
                .formatted(id, TimeUtils.formatWithHighestUnit(timeout)),
            null);
      } catch (ExecutionException e) {
        Throwable cause = requireNonNull(e.getCause());
        failures.inc();
        if (ExceptionUtils.findThrowable(cause, PipelineException.class).isPresent()) {
          throw flow.blame(cause);
        } else if (attempt > retries) {
          throw flow.fail(
              "its handler failed on batch %d, %d times: %s".formatted(id, attempt, cause), cause);
        }
        LOG.warn(
            "The handler of flow '{}' failed on batch {} (attempt {} of {}).",
            flow.flow(),
            id,
            attempt,
            retries + 1,
            cause);
        Thread.sleep(Backoff.after(attempt).toMillis());
      } finally {
        call.cancel(true);
      }
    }
  }

  private boolean call(Batch<T> batch) throws Exception {
    Thread.currentThread().setContextClassLoader(classes);
    try {
      if (!isOpen) {
        handler.open();
        isOpen = true;
      }
      handler.handle(batch);
      return true;
    } catch (Exception | Error e) {
      // A connection that has failed once is best not used for the retry.
      try {
        release();
      } catch (Exception also) {
        e.addSuppressed(also);
      }
      throw e;
    } finally {
      batch.expire();
    }
  }

  private boolean release() throws Exception {
    try (outputs) {
      if (isOpen) {
        isOpen = false;
        handler.close();
      }
      return true;
    }
  }

  @Override
  public void close() throws Exception {
    try {
      thread.submit(this::release).get(CLOSE_PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      LOG.warn("The handler of flow '{}' did not close in time, and is left behind.", flow.flow());
    } finally {
      thread.shutdownNow();
    }
  }
}
