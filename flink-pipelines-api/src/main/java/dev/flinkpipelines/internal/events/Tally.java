package dev.flinkpipelines.internal.events;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.ObjLongConsumer;
import org.apache.flink.util.function.RunnableWithException;
import org.jspecify.annotations.Nullable;

/**
 * One subtask's counts for the event log. They roll back with its state, and reach storage once a
 * checkpoint that holds them is complete. If the subtask dies just then, whichever restores that
 * checkpoint writes them.
 */
public final class Tally {
  private final Map<String, Count> counts = new HashMap<>();
  private final NavigableMap<Long, Counts> unwritten = new TreeMap<>();
  private Counts last;
  private @Nullable Counts written;

  /** One number, which belongs to the task's thread. */
  public static final class Count {
    private long total;
    private long sent;

    public void add(long more) {
      total += more;
    }

    long total() {
      return total;
    }
  }

  Tally(String run, String flow) {
    last = new Counts(run, flow, UUID.randomUUID().toString(), 0, Map.of());
  }

  Count count(String name) {
    return counts.computeIfAbsent(name, _ -> new Count());
  }

  /**
   * Goes on from one of this run's counters. Others are of an earlier run, or of a subtask that a
   * rescaling took away.
   */
  void restore(Iterable<byte[]> state, EventLog log) throws IOException {
    for (byte[] stored : state) {
      Counts restored = Note.decode(stored).map(Counts::of).orElse(null);
      if (restored != null) {
        log.restore(restored);
        if (written == null && restored.run().equals(last.run())) {
          last = restored;
          written = restored;
          restored.totals().forEach((name, total) -> count(name).add(total));
          counts.values().forEach(count -> count.sent = count.total);
        }
      }
    }
  }

  /** Returns the state for a checkpoint. */
  List<byte[]> snapshot(long checkpoint) throws IOException {
    Map<String, Long> totals = new HashMap<>();
    counts.forEach((name, count) -> totals.put(name, count.total));
    totals.values().removeIf(total -> total == 0);
    if (!totals.equals(last.totals())) {
      last = new Counts(last.run(), last.flow(), last.counter(), checkpoint, totals);
      unwritten.put(checkpoint, last);
    }
    return last.totals().isEmpty() ? List.of() : List.of(last.toNote().encode());
  }

  /** Returns the work that puts a complete checkpoint's counts into the log, if they are new. */
  Optional<RunnableWithException> completed(long checkpoint, EventLog log) {
    NavigableMap<Long, Counts> covered = unwritten.headMap(checkpoint, true);
    if (covered.isEmpty()) {
      return Optional.empty();
    }
    Counts earlier = written;
    Counts newest = covered.lastEntry().getValue();
    covered.clear();
    written = newest;
    return Optional.of(() -> log.replace(earlier, newest));
  }

  /** Hands over what each count has gained since the last call. */
  void takeGains(ObjLongConsumer<String> gains) {
    counts.forEach((name, count) -> {
      if (count.total != count.sent) {
        gains.accept(name, count.total - count.sent);
        count.sent = count.total;
      }
    });
  }
}
