package dev.flinkpipelines.custom;

import dev.flinkpipelines.custom.internal.async.AsyncOperator;
import dev.flinkpipelines.custom.internal.async.AsyncOptions;
import dev.flinkpipelines.custom.internal.function.PlainFormat;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.spi.SinkBuilder;
import dev.flinkpipelines.spi.SinkFormat;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.configuration.MemorySize;

/**
 * Builds an at-least-once sink from one function that sends a list of rows. Requests overlap, so
 * rows may arrive out of order. A checkpoint waits until all rows before it are acknowledged or, if
 * the destination is down, keeps them.
 */
public final class AsyncSink<T> extends SinkBuilder<AsyncSink<T>> {

  /** Sends rows. It is called on the task's thread and must not block. */
  @FunctionalInterface
  public interface Sender<T> extends Serializable {
    /**
     * Returns a future that completes when the target has the rows, or fails to have them resent.
     * After a {@link RejectedRowException} they are sent in halves, until the rejected ones are
     * alone.
     */
    CompletableFuture<?> send(List<T> rows) throws Exception;

    /** Called once in each subtask, before the first rows. */
    default void open() throws Exception {}

    default void close() throws Exception {}
  }

  private final Class<T> type;
  private final Sender<T> sender;

  private AsyncSink(Class<T> type, Sender<T> sender) {
    this.type = type;
    this.sender = sender;
  }

  public static <T> AsyncSink<T> of(Class<T> type, Sender<T> sender) {
    return new AsyncSink<>(type, sender);
  }

  public AsyncSink<T> maxBatchSize(int rows) {
    return set(AsyncOptions.MAX_BATCH_SIZE, rows);
  }

  public AsyncSink<T> maxInFlight(int requests) {
    return set(AsyncOptions.MAX_IN_FLIGHT, requests);
  }

  public AsyncSink<T> linger(Duration linger) {
    return set(AsyncOptions.LINGER, linger);
  }

  public AsyncSink<T> attempts(int attempts) {
    return set(AsyncOptions.ATTEMPTS, attempts);
  }

  public AsyncSink<T> timeout(Duration timeout) {
    return set(AsyncOptions.TIMEOUT, timeout);
  }

  public AsyncSink<T> maxBacklog(MemorySize size) {
    return set(AsyncOptions.MAX_BACKLOG, size);
  }

  @Override
  protected SinkFormat format() {
    Sender<T> function = sender;
    return new PlainFormat<>(
        "async",
        type,
        /* takesUpdates= */ false,
        /* reportsCommits= */ true,
        () -> AsyncOptions.ALL,
        (flow, rows) -> PlainFormat.end(flow, rows, new AsyncOperator<>(flow, function)));
  }
}
