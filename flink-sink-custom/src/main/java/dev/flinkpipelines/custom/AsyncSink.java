package dev.flinkpipelines.custom;

import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.spi.SinkBuilder;
import dev.flinkpipelines.spi.SinkFormat;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;

/**
 * Builds an at-least-once sink from one function that sends a list of rows. Requests overlap, so
 * rows may arrive out of order. A checkpoint waits until all rows before it are acknowledged or, if
 * the destination is down, keeps them.
 */
public final class AsyncSink<T> extends SinkBuilder<AsyncSink<T>> {
  static final ConfigOption<Integer> MAX_BATCH_SIZE =
      ConfigOptions.key("maxBatchSize")
          .intType()
          .defaultValue(500)
          .withDescription("The most rows in a request.");
  static final ConfigOption<Integer> MAX_IN_FLIGHT =
      ConfigOptions.key("maxInFlight")
          .intType()
          .defaultValue(8)
          .withDescription("The most requests that a subtask has open. Past it the flow waits.");
  static final ConfigOption<Duration> LINGER =
      ConfigOptions.key("linger")
          .durationType()
          .defaultValue(Duration.ofMillis(100))
          .withDescription("The longest that a row waits for its request to fill.");
  static final ConfigOption<Integer> ATTEMPTS =
      ConfigOptions.key("attempts")
          .intType()
          .noDefaultValue()
          .withDescription(
              "How often a request is tried before the job fails. By default an outage is waited"
                  + " out.");
  static final ConfigOption<MemorySize> MAX_BACKLOG =
      ConfigOptions.key("maxBacklog")
          .memoryType()
          .defaultValue(MemorySize.ofMebiBytes(16))
          .withDescription(
              "The unsent rows that a subtask keeps during an outage before the flow pauses. By"
                  + " default it is less if the heap is short.");
  static final ConfigOption<Duration> TIMEOUT =
      ConfigOptions.key("timeout")
          .durationType()
          .defaultValue(Duration.ofSeconds(30))
          .withDescription("When an attempt counts as failed.");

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
    return set(MAX_BATCH_SIZE, rows);
  }

  public AsyncSink<T> maxInFlight(int requests) {
    return set(MAX_IN_FLIGHT, requests);
  }

  public AsyncSink<T> linger(Duration linger) {
    return set(LINGER, linger);
  }

  public AsyncSink<T> attempts(int attempts) {
    return set(ATTEMPTS, attempts);
  }

  public AsyncSink<T> timeout(Duration timeout) {
    return set(TIMEOUT, timeout);
  }

  public AsyncSink<T> maxBacklog(MemorySize size) {
    return set(MAX_BACKLOG, size);
  }

  @Override
  protected SinkFormat format() {
    Sender<T> function = sender;
    return new PlainFormat<>(
        "async",
        type,
        /* keepsOrder= */ false,
        /* reportsCommits= */ true,
        () -> List.of(MAX_BATCH_SIZE, MAX_IN_FLIGHT, LINGER, ATTEMPTS, TIMEOUT, MAX_BACKLOG),
        (flow, rows) -> PlainFormat.end(flow, rows, new AsyncOperator<>(flow, function)));
  }
}
