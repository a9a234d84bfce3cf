package dev.flinkpipelines.custom.internal.batch;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.BatchSettings;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.commit.ShardedProtocol;
import dev.flinkpipelines.internal.runtime.Retries;
import dev.flinkpipelines.internal.runtime.Workers;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.TimeUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls the user's handler on a thread of its own, so that a call can be timed out, and retries it.
 */
final class HandlerRunner<T> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HandlerRunner.class);
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(10);
  private static final Duration STUCK_AFTER = Duration.ofSeconds(10);

  private final FlowContext<T> flow;
  private final BatchHandler<T> handler;
  private final BatchOutputs<T> outputs;
  private final Retries retries;
  private final Duration timeout;
  private final ExecutorService thread;
  private final ClassLoader classes;
  private final Counter failures;
  private boolean isOpen;

  HandlerRunner(BatchProtocol<T> protocol, SinkOptions options, RuntimeContext task) {
    this.flow = protocol.flow();
    try {
      this.handler = InstantiationUtil.clone(protocol.handler(), task.getUserCodeClassLoader());
    } catch (IOException | ClassNotFoundException e) {
      throw new PipelineException("its handler cannot be copied: " + e, e);
    }
    this.outputs = new BatchOutputs<>(flow, task);
    this.retries =
        Retries.of(
            task,
            options
                .find(BatchSettings.RETRIES)
                .map(more -> Math.clamp(more + 1L, 1, Integer.MAX_VALUE)));
    this.timeout = options.get(BatchSettings.TIMEOUT);
    this.thread = Workers.WAITING.lane("batch-handler-" + flow.flow());
    this.classes = task.getUserCodeClassLoader();
    this.failures = ShardedProtocol.metricsOf(protocol.shard(), task).counter("handlerFailures");
  }

  void handle(String streamId, long id, long size, Iterable<T> rows)
      throws IOException, InterruptedException {
    Retries.Series attempts = retries.begin();
    Duration limit = timeout;
    while (true) {
      // A call waits its turn behind one that ignored its interrupt, so two never overlap.
      var began = new AtomicBoolean();
      Future<?> call =
          thread.submit(() -> {
            began.set(true);
            return call(new Batch<>(flow.flow(), streamId, id, size, rows, outputs));
          });
      Throwable failure;
      try {
        call.get(limit.toMillis(), TimeUnit.MILLISECONDS);
        return;
      } catch (TimeoutException e) {
        if (!began.get() && limit.compareTo(STUCK_AFTER) > 0) {
          throw new IOException(
              "its handler is stuck in batch "
                  + id
                  + " and ignores interrupts. A restart gives the flow a new one.",
              e);
        }
        failure =
            new TimeoutException(
                "It did not return from batch %d within %s"
                    .formatted(id, TimeUtils.formatWithHighestUnit(limit)));
        // The batch may only be too large for the limit.
        limit = limit.multipliedBy(2);
      } catch (ExecutionException e) {
        failure = requireNonNull(e.getCause());
      } finally {
        call.cancel(true);
      }
      failures.inc();
      LOG.warn("The handler of flow '{}' failed on batch {}.", flow.flow(), id, failure);
      attempts.awaitNextAttempt(failure, "its handler failed on batch " + id);
    }
  }

  void stopping() {
    retries.stopping();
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
