package dev.flinkpipelines.delta.internal.source;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.runtime.Workers;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Sends one split's elements after another. A helper thread reads and converts them a few batches
 * ahead.
 */
final class Reader<T> implements SourceReader<T, Split> {
  private static final int BATCHES_AHEAD = 3;
  private static final int ROWS_A_RENEWAL = 16;
  private static final long CLOSE_SECONDS = 10;

  private final SourceReaderContext context;
  private final SplitReader<T> files;

  private final ExecutorService helper = Workers.READING.lane("delta-source");
  private final WatermarkHold hold = new WatermarkHold();

  /** There are several only after a restore with fewer readers. */
  private final Queue<Split> splits = new PriorityQueue<>(Split.ORDER);

  private final Deque<CompletableFuture<List<T>>> ahead = new ArrayDeque<>();
  private CompletableFuture<Void> news = new CompletableFuture<>();
  private @Nullable Split current;
  private @Nullable Signal notice;
  private @Nullable SourceOutput<T> rows;
  private List<T> batch = List.of();
  private int position;
  private long emitted;
  private boolean hasEnded;

  Reader(SourceReaderContext context, SplitReader<T> files) {
    this.context = context;
    this.files = files;
  }

  @Override
  public void start() {
    if (splits.isEmpty()) {
      context.sendSourceEventToCoordinator(Signal.STARTED);
    }
  }

  @Override
  public InputStatus pollNext(ReaderOutput<T> output) throws Exception {
    if (position < batch.size()) {
      if (++emitted % ROWS_A_RENEWAL == 0) {
        hold.renew(output);
      }
      requireNonNull(rows).collect(batch.get(position++));
      return InputStatus.MORE_AVAILABLE;
    } else if (current == null) {
      return begin(output);
    } else if (!ahead.element().isDone()) {
      hold.renew(output);
      return InputStatus.NOTHING_AVAILABLE;
    }
    try {
      batch = ahead.remove().get();
    } catch (ExecutionException e) {
      ExceptionUtils.rethrowException(e.getCause());
    }
    position = 0;
    if (!batch.isEmpty()) {
      hold.rowsFollow();
      readAhead(current);
    } else {
      ahead.clear();
      current = null;
      if (splits.isEmpty()) {
        context.sendSourceEventToCoordinator(Signal.FINISHED_SPLIT);
      }
    }
    return InputStatus.MORE_AVAILABLE;
  }

  private InputStatus begin(ReaderOutput<T> output) {
    if (notice == Signal.SPARE) {
      output.markIdle();
    } else if (notice == Signal.CAUGHT_UP) {
      hold.release(output);
    }
    notice = null;
    current = splits.poll();
    if (current == null) {
      hold.renew(output);
      news = new CompletableFuture<>();
      return hasEnded ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
    }
    hold.begin(current.version(), output);
    rows = output.createOutputForSplit(Split.ID);
    emitted = current.emitted();
    while (ahead.size() < BATCHES_AHEAD) {
      readAhead(current);
    }
    return InputStatus.MORE_AVAILABLE;
  }

  private void readAhead(Split split) {
    var read = new CompletableFuture<List<T>>();
    ahead.add(read);
    helper.execute(() -> {
      try {
        read.complete(files.next(split));
      } catch (Throwable failure) {
        read.completeExceptionally(failure);
      }
    });
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    if (position < batch.size() || (current == null && !splits.isEmpty())) {
      return CompletableFuture.completedFuture(null);
    }
    CompletableFuture<Void> ready = current == null ? news : ahead.element().handle((_, _) -> null);
    return hold.isOn()
        ? ready.completeOnTimeout(null, WatermarkHold.RENEWAL.toMillis(), TimeUnit.MILLISECONDS)
        : ready;
  }

  @Override
  public void addSplits(List<Split> assigned) {
    splits.addAll(assigned);
    news.complete(null);
  }

  @Override
  public void notifyNoMoreSplits() {
    hasEnded = true;
    news.complete(null);
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    notice = (Signal) event;
    news.complete(null);
  }

  /** With one split at a time, watermark alignment has only the whole reader to pause. */
  @Override
  public void pauseOrResumeSplits(Collection<String> pause, Collection<String> resume) {}

  @Override
  public List<Split> snapshotState(long checkpointId) {
    return Stream.concat(
            Stream.ofNullable(current).map(split -> split.after(emitted)), splits.stream())
        .toList();
  }

  @Override
  public void close() throws Exception {
    helper.shutdownNow();
    try (files) {
      helper.awaitTermination(CLOSE_SECONDS, TimeUnit.SECONDS);
    }
  }
}
