package dev.flinkpipelines.testkit;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.commit.EpochId;
import dev.flinkpipelines.spi.SinkSpec;
import java.time.Duration;
import java.util.ArrayList;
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
  private final List<T> rows = new ArrayList<>();
  private final Map<String, EpochId> lastEpochs = new HashMap<>();

  public MemorySink() {
    OPEN.put(id, this);
  }

  /** Returns what to pass to {@code createSink}. */
  public SinkSpec spec() {
    return new SinkSpec(new MemoryFormat(id), Map.of());
  }

  /** Returns the rows committed so far. */
  public synchronized List<T> rows() {
    return List.copyOf(rows);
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
      String writerId, @Nullable EpochId after, EpochId epoch, List<T> committed) {
    if (!Objects.equals(lastEpoch(writerId), after)) {
      return false;
    }
    lastEpochs.put(writerId, epoch);
    rows.addAll(committed);
    notifyAll();
    return true;
  }
}
