package dev.flinkpipelines.internal.trigger;

import dev.flinkpipelines.internal.source.ForwardingReader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;

/** Reports a reader's end. If the source is held, Flink does not hear of it. */
final class WatchedReader<T, S extends SourceSplit> extends ForwardingReader<T, S> {
  private final SourceReaderContext context;
  private final Watch watch;

  /**
   * Null while rows are read. At their end it completes when that is to be reported, and is then
   * replaced by one that never completes.
   */
  private @Nullable CompletableFuture<Void> pause;

  /**
   * Watches a reader.
   *
   * @param hasRecordedEnd whether to read nothing. After a failover the source would find a later
   *     end, which the tables downstream would no longer follow.
   */
  WatchedReader(
      SourceReader<T, S> reader, SourceReaderContext context, Watch watch, boolean hasRecordedEnd) {
    super(reader);
    this.context = context;
    this.watch = watch;
    this.pause = hasRecordedEnd ? new CompletableFuture<>() : null;
  }

  @Override
  public void start() {
    if (pause == null) {
      reader.start();
    }
  }

  @Override
  public InputStatus pollNext(ReaderOutput<T> output) throws Exception {
    if (pause == null) {
      InputStatus status = reader.pollNext(output);
      if (status != InputStatus.END_OF_INPUT) {
        return status;
      } else if (!watch.isHeld()) {
        context.sendSourceEventToCoordinator(WatchedSource.Event.ENDED);
        return status;
      }
      pause =
          new CompletableFuture<Void>()
              .completeOnTimeout(null, watch.watermarkDelay().toMillis(), TimeUnit.MILLISECONDS);
    } else if (pause.isDone()) {
      pause = new CompletableFuture<>();
      context.sendSourceEventToCoordinator(WatchedSource.Event.ENDED);
      if (watch.storage() == null) {
        // The job goes on, and must not wait for this source's watermark.
        output.markIdle();
      }
    }
    return InputStatus.NOTHING_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return pause == null ? reader.isAvailable() : pause;
  }
}
