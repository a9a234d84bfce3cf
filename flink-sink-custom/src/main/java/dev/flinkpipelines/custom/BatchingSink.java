package dev.flinkpipelines.custom;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.runtime.Backoff;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.Serializable;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.connector.base.sink.AsyncSinkBase;
import org.apache.flink.connector.base.sink.writer.AsyncSinkWriter;
import org.apache.flink.connector.base.sink.writer.BufferedRequestState;
import org.apache.flink.connector.base.sink.writer.ResultHandler;
import org.apache.flink.connector.base.sink.writer.config.AsyncSinkWriterConfiguration;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.Preconditions;

/**
 * Runs an {@link AsyncSink.Sender} on Flink's asynchronous sink base, which batches and throttles.
 */
final class BatchingSink<T> extends AsyncSinkBase<T, BatchingSink.Entry<T>> {
  private static final long serialVersionUID = 1L;

  /** Rows are counted, not measured: each has size 1. */
  private static final long NO_SIZE_LIMIT = Integer.MAX_VALUE;

  /** The base class asks for a serializable entry, though none of ours is ever in a checkpoint. */
  record Entry<T>(T row) implements Serializable {}

  private final FlowContext<T> flow;
  private final AsyncSink.Sender<T> sender;

  BatchingSink(FlowContext<T> flow, AsyncSink.Sender<T> sender) {
    super(
        (row, context) -> new Entry<>(row),
        flow.options().get(AsyncSink.MAX_BATCH_SIZE),
        flow.options().get(AsyncSink.MAX_IN_FLIGHT),
        2 * flow.options().get(AsyncSink.MAX_BATCH_SIZE),
        NO_SIZE_LIMIT,
        flow.options().get(AsyncSink.LINGER).toMillis(),
        NO_SIZE_LIMIT);
    this.flow = flow;
    this.sender = sender;
  }

  @Override
  public SinkWriter<T> createWriter(WriterInitContext task) {
    return restoreWriter(task, List.of());
  }

  @Override
  public StatefulSinkWriter<T, BufferedRequestState<Entry<T>>> restoreWriter(
      WriterInitContext task, Collection<BufferedRequestState<Entry<T>>> none) {
    try {
      UserCode.run(sender::open);
    } catch (Exception e) {
      throw flow.blame(e);
    }
    return new Writer(task);
  }

  @Override
  public SimpleVersionedSerializer<BufferedRequestState<Entry<T>>> getWriterStateSerializer() {
    return new SimpleVersionedSerializer<>() {
      @Override
      public int getVersion() {
        return 1;
      }

      @Override
      public byte[] serialize(BufferedRequestState<Entry<T>> state) {
        Preconditions.checkState(
            state.getBufferedRequestEntries().isEmpty(), "Rows are sent before each checkpoint");
        return new byte[0];
      }

      @Override
      public BufferedRequestState<Entry<T>> deserialize(int version, byte[] bytes) {
        return BufferedRequestState.emptyState();
      }
    };
  }

  private final class Writer extends AsyncSinkWriter<T, Entry<T>> {
    private final MailboxExecutor mailbox;
    private final SinkOptions options = flow.resolveOptions();

    Writer(WriterInitContext task) {
      super(
          getElementConverter(),
          task,
          AsyncSinkWriterConfiguration.builder()
              .setMaxBatchSize(getMaxBatchSize())
              .setMaxBatchSizeInBytes(NO_SIZE_LIMIT)
              .setMaxInFlightRequests(getMaxInFlightRequests())
              .setMaxBufferedRequests(getMaxBufferedRequests())
              .setMaxTimeInBufferMS(getMaxTimeInBufferMS())
              .setMaxRecordSizeInBytes(NO_SIZE_LIMIT)
              // The base class would send the rows again while our own retries are under way.
              .setRequestTimeoutMS(Duration.ofDays(365).toMillis())
              .build(),
          List.of());
      mailbox = task.getMailboxExecutor();
    }

    @Override
    protected long getSizeInBytes(Entry<T> entry) {
      return 1;
    }

    @Override
    protected void submitRequestEntries(List<Entry<T>> entries, ResultHandler<Entry<T>> result) {
      attempt(entries.stream().map(Entry::row).toList(), 1, result);
    }

    /**
     * A request keeps its place among those in flight while it waits, which is the back-pressure.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to the result handler.
    private void attempt(List<T> rows, int attempt, ResultHandler<Entry<T>> result) {
      CompletableFuture<?> sent;
      try {
        sent = UserCode.call(() -> sender.send(rows).copy());
      } catch (Exception e) {
        sent = CompletableFuture.failedFuture(e);
      }
      sent.orTimeout(options.get(AsyncSink.TIMEOUT).toMillis(), TimeUnit.MILLISECONDS)
          .whenComplete((_, wrapped) -> {
            Throwable failure =
                wrapped == null ? null : ExceptionUtils.stripCompletionException(wrapped);
            if (failure == null) {
              result.complete();
            } else if (failure instanceof PipelineException) {
              result.completeExceptionally(flow.blame(failure));
            } else if (attempt >= options.get(AsyncSink.ATTEMPTS)) {
              result.completeExceptionally(
                  flow.fail(
                      "a request of %d rows failed %d times: %s"
                          .formatted(rows.size(), attempt, failure),
                      failure));
            } else {
              CompletableFuture.delayedExecutor(
                      Backoff.after(attempt).toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
                  .execute(
                      () -> mailbox.execute(() -> attempt(rows, attempt + 1, result), "Retry"));
            }
          });
    }

    /** Sending all at each checkpoint means that the user's rows never need a stored form. */
    @Override
    public void flush(boolean endOfInput) throws InterruptedException {
      super.flush(true);
    }

    @Override
    public void close() {
      try {
        sender.close();
      } catch (Exception e) {
        throw flow.blame(e);
      }
    }
  }
}
