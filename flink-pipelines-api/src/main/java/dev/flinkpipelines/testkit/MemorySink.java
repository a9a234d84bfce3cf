package dev.flinkpipelines.testkit;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.commit.EpochId;
import dev.flinkpipelines.internal.model.Replacements;
import dev.flinkpipelines.spi.SinkSpec;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.time.Deadline;
import org.jspecify.annotations.Nullable;

/**
 * An exactly-once sink that keeps its rows in this JVM, for tests on a MiniCluster. Rows appear
 * when their checkpoint completes, as in a Delta table, and stay across runs until it is closed.
 *
 * <pre>{@code
 * try (var late = new MemorySink<Flight>()) {
 *   pipeline.createSink("late", late.spec());
 *   pipeline.appendFlow("late", "late", flights.filter(flight -> flight.delay() > 60));
 *   pipeline.run();
 *   assertThat(late.rows()).containsExactly(delayed);
 * }
 * }</pre>
 */
public final class MemorySink<T> implements AutoCloseable {
  private static final Map<UUID, MemorySink<?>> OPEN = new ConcurrentHashMap<>();

  private final UUID id = UUID.randomUUID();
  private final EndState<T> rows = new EndState<>();
  private final Map<String, String> options;
  private Runnable restore = () -> {};
  private final Map<String, EpochId> lastEpochs = new HashMap<>();

  /**
   * Makes a sink. It takes update flows too.
   *
   * @param keys with these columns it keeps one row for each key. Without, a retraction takes out
   *     an equal row
   */
  public MemorySink(String... keys) {
    options = keys.length == 0 ? Map.of() : Map.of(MemoryFormat.KEYS.key(), String.join(",", keys));
    OPEN.put(id, this);
  }

  /**
   * Makes a sink that stands in for the one of this name, with that one's keys, until it is closed.
   * That holds for every pipeline in this JVM, so such tests cannot run beside others.
   */
  public static <T> MemorySink<T> replacing(String sink) {
    var memory = new MemorySink<T>();
    memory.restore =
        Replacements.add(sink, declared -> MemoryFormat.inPlaceOf(declared, memory.id));
    return memory;
  }

  /** Returns what to pass to {@code createSink}. */
  public SinkSpec spec() {
    return new SinkSpec(new MemoryFormat(id, null), options);
  }

  /**
   * Returns what the commits so far come to. {@code RowData}, as a query gives it, comes back as
   * {@code Row}s with names.
   */
  public synchronized List<T> rows() {
    return rows.rows();
  }

  /** Waits until at least this many rows are committed, and returns all of them. */
  public synchronized List<T> awaitRows(int count, Duration timeout)
      throws InterruptedException, TimeoutException {
    Deadline deadline = Deadline.fromNow(timeout);
    while (rows.size() < count) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline.timeLeft().toNanos());
      if (rows.size() < count && deadline.isOverdue()) {
        throw new TimeoutException(
            "Only %d of %d rows were committed in %s.".formatted(rows.size(), count, timeout));
      }
    }
    return rows();
  }

  @Override
  public void close() {
    OPEN.remove(id);
    restore.run();
  }

  @SuppressWarnings("unchecked") // The test says which type it writes when it creates the sink.
  static <T> MemorySink<T> find(UUID id) {
    MemorySink<?> sink = OPEN.get(id);
    if (sink == null) {
      throw new PipelineException("the MemorySink is closed, or the job runs in another JVM.");
    }
    return (MemorySink<T>) sink;
  }

  synchronized @Nullable EpochId lastEpoch(String writerId) {
    return lastEpochs.get(writerId);
  }

  synchronized boolean append(
      String writerId, @Nullable EpochId after, EpochId epoch, List<EndState.Change<T>> committed) {
    if (!Objects.equals(lastEpoch(writerId), after)) {
      return false;
    }
    lastEpochs.put(writerId, epoch);
    rows.apply(committed);
    notifyAll();
    return true;
  }
}
