package dev.flinkpipelines.delta.internal.source;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.flink.TaskSettings;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SequencedSet;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SupportsHandleExecutionAttemptSourceEvent;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * Hands out splits in order, one to each reader that asks, the longest waiting first.
 *
 * <p>A change feed has one reader, since nothing orders the rows of two. After a restore that is
 * whichever holds the unfinished split.
 */
final class Enumerator<T>
    implements SplitEnumerator<Split, Bookmark>, SupportsHandleExecutionAttemptSourceEvent {
  private static final long TURN_MILLIS = 50;

  private final TableStream<T> source;
  private final SplitEnumeratorContext<Split> context;
  private final @Nullable Bookmark restored;
  private final Lag lag;
  private final Deque<Split> planned = new ArrayDeque<>();
  private final Queue<Split> returned = new PriorityQueue<>(Split.ORDER);
  private final SequencedSet<Integer> waiting = new LinkedHashSet<>();
  private final Set<Integer> notified = new HashSet<>();
  private final Set<Integer> heard = new HashSet<>();
  private final Map<Integer, Split> reading = new HashMap<>();
  private @Nullable SourceTable table;
  private @Nullable Bookmark start;
  private Map<String, String> physicalNames = Map.of();
  private int changeReader;
  private long nextVersion;
  private long lastVersion;
  private long endVersion;
  private String generation = "";
  private long plannedBytes;
  private long laterBytes;

  /** The planner's thread reads it. */
  private volatile int plannedSplits;

  Enumerator(
      TableStream<T> source, SplitEnumeratorContext<Split> context, @Nullable Bookmark restored) {
    this.source = source;
    this.context = context;
    this.restored = restored;
    this.lag = Lag.of(context.metricGroup());
  }

  /**
   * The table is opened here, since Flink creates an enumerator on the JobManager's main thread.
   */
  @Override
  public void start() {
    try {
      SourceTable opened = source.open(TaskSettings.of(new Configuration()));
      table = opened;
      Bookmark begun = opened.named(() -> source.begin(opened, restored));
      SplitPlanner<T> planner = opened.named(() -> source.planner(opened, begun));
      start = begun;
      physicalNames = begun.physicalNames();
      nextVersion = begun.version();
      endVersion = begun.endVersion();
      generation = begun.generation();
      returned.addAll(begun.returned());
      context.callAsync(
          () -> opened.named(() -> planner.plan(plannedSplits)), this::accept, 0, TURN_MILLIS);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void accept(SplitPlanner.@Nullable Turn turn, @Nullable Throwable failure) {
    if (turn == null) {
      throw failure instanceof RuntimeException own ? own : new FlinkRuntimeException(failure);
    }
    planned.addAll(turn.splits());
    plannedBytes += turn.splits().stream().mapToLong(Split::bytes).sum();
    nextVersion = turn.nextVersion();
    lastVersion = turn.lastVersion();
    endVersion = turn.endVersion();
    generation = turn.generation();
    laterBytes = turn.laterBytes();
    physicalNames = turn.physicalNames();
    assign();
  }

  @Override
  public void handleSourceEvent(int reader, SourceEvent event) {
    if (Signal.FINISHED_SPLIT.equals(event)) {
      changeReader = reader;
    }
    heard.add(reader);
    forget(reader);
    waiting.add(reader);
    assign();
  }

  @Override
  public void handleSourceEvent(int reader, int attempt, SourceEvent event) {
    handleSourceEvent(reader, event);
  }

  @Override
  public void addSplitsBack(List<Split> splits, int reader) {
    returned.addAll(splits);
    forget(reader);
    assign();
  }

  private void forget(int reader) {
    waiting.remove(reader);
    notified.remove(reader);
    reading.remove(reader);
  }

  private void assign() {
    if (start == null) {
      return;
    }
    waiting.retainAll(context.registeredReaders().keySet());
    if (!start.isChangeFeed() || restored == null || heard.size() == context.currentParallelism()) {
      for (int reader : List.copyOf(waiting)) {
        serve(reader, start);
      }
    }
    List<Split> open = Stream.concat(reading.values().stream(), returned.stream()).toList();
    plannedSplits = planned.size();
    long oldest =
        Stream.concat(open.stream(), Stream.ofNullable(planned.peek()))
            .mapToLong(Split::version)
            .min()
            .orElse(nextVersion);
    lag.set(
        Math.max(0, lastVersion + 1 - oldest),
        open.stream().mapToLong(Split::bytes).sum() + plannedBytes + laterBytes);
  }

  private void serve(int reader, Bookmark range) {
    boolean isSpare = range.isChangeFeed() && reader != changeReader;
    Split split = isSpare ? null : returned.isEmpty() ? planned.peek() : returned.peek();
    if (split != null) {
      if (hasRoomFor(split)) {
        if (returned.poll() == null) {
          plannedBytes -= planned.remove().bytes();
        }
        waiting.remove(reader);
        reading.put(reader, split);
        context.assignSplit(split, reader);
      }
      return;
    }
    boolean isOpen = range.endVersion() == Bookmark.NO_END;
    if (isOpen
        && (isSpare || nextVersion > Math.min(range.version(), endVersion))
        && notified.add(reader)) {
      context.sendEventToSourceReader(reader, isSpare ? Signal.SPARE : Signal.CAUGHT_UP);
    }
    if (nextVersion > endVersion || (isSpare && !isOpen)) {
      waiting.remove(reader);
      context.signalNoMoreSplits(reader);
    }
  }

  private boolean hasRoomFor(Split split) {
    SinkOptions options = requireNonNull(table).options();
    long bytes = split.bytes() + reading.values().stream().mapToLong(Split::bytes).sum();
    return reading.isEmpty()
        || (reading.size() < options.get(ReadOptions.MAX_FILES)
            && options
                .find(ReadOptions.MAX_BYTES)
                .filter(limit -> bytes > limit.getBytes())
                .isEmpty());
  }

  @Override
  public Bookmark snapshotState(long checkpointId) {
    Bookmark begun = requireNonNull(start);
    Split next =
        planned.isEmpty() && nextVersion == begun.version() ? begun.next() : planned.peek();
    long version = next == null ? nextVersion : next.version();
    return new Bookmark(
        begun.tableId(),
        begun.isChangeFeed(),
        version,
        begun.isSnapshot() && version == begun.version(),
        next,
        begun.endVersion(),
        physicalNames,
        List.copyOf(returned),
        generation);
  }

  @Override
  public void addReader(int reader) {}

  @Override
  public void handleSplitRequest(int reader, @Nullable String host) {}

  @Override
  public void close() throws IOException {
    if (table != null) {
      table.close();
    }
  }
}
