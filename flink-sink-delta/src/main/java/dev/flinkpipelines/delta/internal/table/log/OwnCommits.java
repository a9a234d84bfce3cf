package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * A writer's recent commits, which it looks at again. Some engines check that a version is free and
 * then write it, so their commit can land on top of one that we made in between.
 */
public final class OwnCommits {
  /** How long after its check another writer's commit is still expected. */
  private static final Duration SETTLING = Duration.ofMinutes(1);

  private static final int STORED_VERSIONS = 10;

  private final NavigableMap<Long, Watch> unsettled = new ConcurrentSkipListMap<>();

  private record Watch(long sinceNanos, boolean wasSeen) {}

  /** Any thread may add. */
  public void add(long version) {
    unsettled.putIfAbsent(version, new Watch(System.nanoTime(), false));
  }

  /** Returns the versions for a restart to look at, which are few so that state stays small. */
  public List<Long> newest() {
    return unsettled.descendingKeySet().stream().limit(STORED_VERSIONS).toList();
  }

  /**
   * Looks at the commits that are new and those that have settled. Returns one that is now another
   * writer's, and then forgets them all.
   *
   * @param all whether to look at those in between too
   */
  public OptionalLong findOverwritten(Snapshot table, TableStore store, boolean all)
      throws IOException {

    for (Map.Entry<Long, Watch> commit : List.copyOf(unsettled.entrySet())) {
      Watch watch = commit.getValue();
      boolean settles = System.nanoTime() - watch.sinceNanos() > SETTLING.toNanos();
      if ((all || settles || !watch.wasSeen())
          && LogHistory.isAnotherWriters(commit.getKey(), table, store)) {
        unsettled.clear();
        return OptionalLong.of(commit.getKey());
      } else if (settles) {
        unsettled.remove(commit.getKey());
      } else if (!watch.wasSeen()) {
        unsettled.put(commit.getKey(), new Watch(watch.sinceNanos(), true));
      }
    }
    return OptionalLong.empty();
  }
}
