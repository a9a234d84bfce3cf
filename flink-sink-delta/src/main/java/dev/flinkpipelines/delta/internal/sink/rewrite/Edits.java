package dev.flinkpipelines.delta.internal.sink.rewrite;

import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.log.Change;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.Engines;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.roaringbitmap.RoaringBitmap;

/** What one commit does to the rows of old files and of new ones. */
final class Edits {
  private final Snapshot table;
  private final TableLayout layout;
  private final TableStore store;
  private final Map<String, Edit> old = new LinkedHashMap<>();
  private final List<Edit> added = new ArrayList<>();

  /**
   * One file's part.
   *
   * @param before the rows that were gone from it already
   * @param after those that are gone once the commit is made
   * @param updates of an old file the rows that are replaced, and of a new one those that replace
   *     others
   */
  record Edit(
      TableFile file,
      long rows,
      RoaringBitmap before,
      RoaringBitmap after,
      RoaringBitmap updates) {}

  Edits(Snapshot table, TableLayout layout, TableStore store) {
    this.table = table;
    this.layout = layout;
    this.store = store;
  }

  /** Returns the part of one of the table's files. */
  Edit of(TableFile file, int rows) {
    return old.computeIfAbsent(
        file.uri(),
        _ -> {
          RoaringBitmap deleted = file.deletedRows(Engines.on(store), table.getPath());
          return new Edit(file, rows, deleted, deleted.clone(), new RoaringBitmap());
        });
  }

  /** Adds a file, and returns its part. */
  Edit add(DataFile file) {
    added.add(
        new Edit(
            TableFile.of(file),
            file.rows(),
            new RoaringBitmap(),
            new RoaringBitmap(),
            new RoaringBitmap()));
    return added.getLast();
  }

  /** Returns the commit. For a change data feed, this writes its files. */
  Change toChange(DataFileWriter.Limits limits) throws IOException {
    var change = new Change();
    List<Edit> changed =
        old.values().stream().filter(edit -> !edit.after().equals(edit.before())).toList();
    for (Edit edit : changed) {
      change.remove(edit.file());
      change.add(edit.file(), edit.rows(), edit.after());
    }
    for (Edit edit : added) {
      change.add(edit.file(), edit.rows(), edit.after());
    }
    long updated =
        sum(added, edit -> RoaringBitmap.andNotCardinality(edit.updates(), edit.after()));
    change.countRows(
        sum(added, edit -> edit.rows() - edit.after().getLongCardinality()) - updated,
        updated,
        sum(changed, edit -> RoaringBitmap.andNotCardinality(edit.after(), edit.before()))
            - updated);
    // Readers take a commit without such files for inserts of the rows that it adds.
    if (layout.hasChangeFeed() && !changed.isEmpty()) {
      ChangeFiles.write(table.getPath(), store, layout, changed, added, limits)
          .forEach(file -> change.record(TableFile.of(file)));
    }
    return change;
  }

  private static long sum(List<Edit> edits, ToLongFunction<Edit> count) {
    return edits.stream().mapToLong(count).sum();
  }
}
