package dev.flinkpipelines.delta.internal.source;

import dev.flinkpipelines.delta.internal.table.TableAddress;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.log.LogHistory;
import dev.flinkpipelines.delta.internal.table.log.Ownership;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.source.Condition;
import dev.flinkpipelines.internal.source.TableFeed;
import io.delta.kernel.Snapshot;
import io.delta.kernel.utils.FileStatus;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import org.apache.flink.api.common.typeinfo.TypeInformation;

/**
 * Follows a table's log, and plans the splits of whole versions in order. One thread at a time uses
 * it.
 */
final class SplitPlanner<T> {
  /** Commits are planned until this many splits wait. Later ones are only measured, for the lag. */
  private static final int ENOUGH_SPLITS = 2000;

  private static final int COMMITS_A_TURN = 200;

  private final SourceTable table;
  private final TypeInformation<T> type;
  private final Condition filter;
  private final Bookmark start;
  private final long pollNanos;
  private final SequencedMap<Long, Long> measured = new LinkedHashMap<>();
  private ReadSchema<T> schema;
  private Map<String, String> names;
  private Snapshot latest;
  private long polledNanos = System.nanoTime();
  private long next;
  private long end;

  /**
   * What one turn has found.
   *
   * @param nextVersion the first that is not planned
   * @param lastVersion the last that is known and is to be read
   * @param laterBytes of the versions that are not planned, as far as they were measured
   * @param endVersion the last to read, which for a stream without a fixed end is found on the way
   */
  record Turn(
      List<Split> splits,
      long nextVersion,
      long lastVersion,
      long laterBytes,
      Map<String, String> physicalNames,
      long endVersion,
      String generation) {}

  SplitPlanner(
      SourceTable table,
      TypeInformation<T> type,
      Condition filter,
      Bookmark start,
      boolean isUntilNow)
      throws IOException {
    this.table = table;
    this.type = type;
    this.filter = filter;
    this.start = start;
    this.next = start.version();
    this.latest = requireSameTable(table.latest());
    this.end = isUntilNow ? latest.getVersion() : start.endVersion();
    this.schema =
        ReadSchema.of(
            type,
            ReadOptions.isAsOf(table.options()) ? table.at(start.endVersion()) : latest,
            table);
    schema.requireSameColumns(start.physicalNames());
    this.names = ReadSchema.physicalNames(schema.layout());
    boolean isLocal =
        table.options().has(TableAddress.PATH) && latest.getPath().startsWith("file:");
    TableFeed feed = table.feed();
    // The whole run waits for the table to be complete.
    int pollSpeedup = feed != null && feed.isCertainToComplete() ? 5 : 1;
    this.pollNanos =
        table
            .options()
            .find(ReadOptions.POLL)
            .orElse(Duration.ofMillis((isLocal ? 200 : 2000) / pollSpeedup))
            .toNanos();
  }

  Turn plan(int waitingSplits) throws IOException {
    if (end == Bookmark.NO_END && System.nanoTime() - polledNanos >= pollNanos) {
      TableFeed feed = table.feed();
      boolean isComplete = feed != null && feed.isComplete();
      poll();
      end = isComplete ? latest.getVersion() : end;
    }
    long last = Math.min(latest.getVersion(), end);
    boolean skips = start.generation().equals(Bookmark.REBUILDING);
    if (skips) {
      next = last + 1;
    }
    List<Split> splits = new ArrayList<>();
    Map<Long, FileStatus> recent = next > last ? Map.of() : LogHistory.recentCommits(latest);
    int commits = 0;
    for (;
        next <= last && waitingSplits + splits.size() < ENOUGH_SPLITS && commits < COMMITS_A_TURN;
        next++, commits++) {
      splits.addAll(splitsOf(next, recent));
      measured.remove(next);
    }
    for (long version = measured.isEmpty() ? next : measured.lastEntry().getKey() + 1;
        version <= last && commits < COMMITS_A_TURN;
        version++, commits++) {
      measured.put(version, splitsOf(version, recent).stream().mapToLong(Split::bytes).sum());
    }
    return new Turn(
        splits,
        next,
        last,
        measured.values().stream().mapToLong(Long::longValue).sum(),
        names,
        end,
        skips && end != Bookmark.NO_END ? Ownership.generation(latest) : start.generation());
  }

  private void poll() throws IOException {
    polledNanos = System.nanoTime();
    latest = requireSameTable(table.latest());
    if (!TableLayout.of(latest).equals(schema.layout())) {
      schema = ReadSchema.of(type, latest, table);
      schema.requireSameColumns(names);
      names = ReadSchema.physicalNames(schema.layout());
    }
  }

  private Snapshot requireSameTable(Snapshot found) {
    if (!KernelInternals.tableId(found).equals(start.tableId())) {
      throw new PipelineException("it was replaced by another table. " + SourceTable.START_ANEW);
    } else if (found.getVersion() < next - 1) {
      throw new PipelineException(
          "its log ends at version %d, but version %d has been read. It was copied back from an older state. %s"
              .formatted(found.getVersion(), next - 1, SourceTable.START_ANEW));
    }
    return found;
  }

  private List<Split> splitsOf(long version, Map<Long, FileStatus> recent) throws IOException {
    var planned =
        new VersionSplits(
            table,
            schema,
            filter,
            version,
            ReadOptions.isAsOf(table.options()) ? schema.version() : latest.getVersion());
    List<Split> splits;
    if (version == start.version() && start.isSnapshot()) {
      splits = planned.ofSnapshot();
    } else {
      try {
        splits =
            planned.ofCommit(
                LogHistory.find(version, recent, latest, table.store())
                    .orElseThrow(FileNotFoundException::new));
      } catch (FileNotFoundException e) {
        throw new PipelineException(
            "its log no longer holds version %d, so the rows of that commit cannot be found. Raise delta.logRetentionDuration. %s"
                .formatted(version, SourceTable.START_ANEW),
            e);
      }
    }
    Split first = start.next();
    if (first != null) {
      splits.removeIf(split -> Split.ORDER.compare(split, first) < 0);
    }
    return splits;
  }
}
