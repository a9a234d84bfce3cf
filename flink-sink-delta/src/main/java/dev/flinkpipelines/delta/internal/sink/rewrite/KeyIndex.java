package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.internal.flink.KeyPartition;
import dev.flinkpipelines.internal.flink.TaskSettings;
import dev.flinkpipelines.internal.runtime.Workers;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.util.ExecutorUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One writer's indexes of the table's files, by which it looks up its keys ahead of their commit.
 * They are built in the background, and the commit itself reads the files that have none yet.
 */
public final class KeyIndex implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KeyIndex.class);
  private static final long CLOSE_SECONDS = 10;
  private static final Duration RETRY_PAUSE = Duration.ofMinutes(5);

  private final TableLog log;
  private final String table;
  private final TableStore store;
  private final Keys keys;
  private final StoredKey key;
  private final KeyPartition ownKeys;
  private final Path folder;
  private final ExecutorService thread = Workers.INDEXING.lane("delta-index");
  private final AtomicReference<@Nullable List<Object>> recentKeys = new AtomicReference<>();

  /** By the id of their files. Its monitor keeps an index open while it is read. */
  private final Map<String, FileIndex> indexes = new HashMap<>();

  /** When to try again those files that could not be indexed. */
  private final Map<String, Deadline> failed = new HashMap<>();

  private boolean hasFlushed;

  /** Takes a log that nothing else uses from now on. */
  public KeyIndex(TableLog log, String table, Keys keys, TableLayout layout, RuntimeContext task) {
    this.log = log;
    this.table = table;
    this.store = log.store();
    this.keys = keys;
    this.key = new StoredKey(keys, layout);
    this.ownKeys = KeyPartition.of(task);
    this.folder = TaskSettings.localFolder(task);
  }

  /**
   * Looks up keys, each given once, and returns the path of a file with the matches.
   *
   * @return empty if there is nothing to tell
   */
  public Optional<String> lookUp(List<GenericRowData> changed) throws IOException {
    if (hasFlushed && recentKeys.getAndSet(changed.stream().map(key::of).toList()) == null) {
      thread.execute(this::refresh);
    }
    Map<String, Matches> found = new HashMap<>();
    synchronized (indexes) {
      // A batch handler's writer gets keys of every subtask.
      if (indexes.isEmpty() || !changed.stream().map(key::values).allMatch(ownKeys::gets)) {
        return Optional.empty();
      }
      var wanted = new Probes(changed.stream().map(key::bytesOf).toList());
      indexes.forEach((file, index) -> found.put(file, index.find(wanted)));
    }
    return Optional.of(Lookups.write(found, table, store));
  }

  /** Hears that the writer's rows went to a commit. A job that makes only one needs no index. */
  public void flushed() {
    hasFlushed = true;
  }

  private void refresh() {
    List<Object> wanted = requireNonNull(recentKeys.getAndSet(null));
    try {
      Snapshot latest = log.latest().orElseThrow();
      TableLayout layout = TableLayout.of(latest);
      List<TableFile> files =
          key.isSameIn(layout) ? TableFile.list(latest, store, _ -> true) : List.of();
      forgetAllBut(files.stream().map(Lookups::idOf).collect(toSet()));
      Predicate<TableFile> mayHold = null;
      for (TableFile file : files) {
        if (!thread.isShutdown() && needsIndex(file)) {
          mayHold =
              mayHold == null
                  ? new FilePruner(layout, key.columns().subList(0, keys.columns().size()), wanted)
                  : mayHold;
          if (mayHold.test(file)) {
            build(file, new FileReader(table, store, layout, key.columns()));
          }
        }
      }
    } catch (IOException | RuntimeException e) {
      LOG.debug(
          "Cannot list the files of {} to index them. Its commits read them instead.", table, e);
    }
  }

  private boolean needsIndex(TableFile file) {
    Deadline retry = failed.get(Lookups.idOf(file));
    synchronized (indexes) {
      return !indexes.containsKey(Lookups.idOf(file)) && (retry == null || retry.isOverdue());
    }
  }

  private void build(TableFile file, FileReader reader) {
    try {
      FileIndex index = FileIndex.build(file, reader, key, ownKeys, folder);
      synchronized (indexes) {
        if (thread.isShutdown()) {
          index.close();
        } else {
          indexes.put(Lookups.idOf(file), index);
        }
      }
    } catch (IOException | RuntimeException e) {
      if (failed.put(Lookups.idOf(file), Deadline.fromNow(RETRY_PAUSE)) == null
          && failed.size() == 1
          && !thread.isShutdown()) {
        LOG.warn(
            "Cannot index the keys of {} in {}. Each upsert reads such files instead.",
            file.uri(),
            folder,
            e);
      }
    }
  }

  private void forgetAllBut(Set<String> live) {
    failed.keySet().retainAll(live);
    synchronized (indexes) {
      indexes.forEach((file, index) -> {
        if (!live.contains(file)) {
          index.close();
        }
      });
      indexes.keySet().retainAll(live);
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
    synchronized (indexes) {
      indexes.values().forEach(FileIndex::close);
      indexes.clear();
    }
    ExecutorUtils.gracefulShutdown(CLOSE_SECONDS, TimeUnit.SECONDS, thread);
  }
}
