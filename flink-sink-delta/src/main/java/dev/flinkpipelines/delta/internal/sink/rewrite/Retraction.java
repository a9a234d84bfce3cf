package dev.flinkpipelines.delta.internal.sink.rewrite;

import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.Change;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.Engines;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import io.delta.kernel.types.StructField;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.roaringbitmap.RoaringBitmap;

/**
 * Works out the commit of an epoch of a table without a key: it adds the new files, and for each
 * row that was taken back it puts one equal row into a deletion vector. No order matters. A row
 * that has no equal is one that an expectation has kept out.
 */
public final class Retraction {
  private static final int COLUMNS_A_KEY = 4;

  private final Snapshot table;
  private final TableLayout layout;
  private final TableStore store;
  private final List<StructField> columns;
  private final FileReader reader;
  private final List<TableFile> added = new ArrayList<>();
  private final List<DataFile> retracted = new ArrayList<>();
  private final Map<String, Masked> masked = new LinkedHashMap<>();

  /** A file that was read, and the rows that are gone from it once this commit is made. */
  private record Masked(TableFile file, int rows, RoaringBitmap deleted) {}

  public Retraction(
      Snapshot table, TableLayout layout, TableStore store, Keys keys, List<DataFile> staged) {
    this.table = table;
    this.layout = layout;
    this.store = store;
    this.columns = keys.columns().stream().map(layout::column).toList();
    this.reader = new FileReader(table.getPath(), store, layout, columns);
    for (DataFile file : staged) {
      if (Keys.listsDeletes(file)) {
        retracted.add(file);
      } else {
        added.add(TableFile.of(file));
      }
    }
  }

  public Change plan() throws IOException {
    long weight =
        retracted.stream().mapToLong(DataFile::rows).sum() * (1 + columns.size() / COLUMNS_A_KEY);
    return Passes.plan(
        weight,
        passes -> {
          for (long pass = 0; pass < passes; pass++) {
            takeOut(counts(pass, passes));
          }
          return change();
        });
  }

  private Map<GenericRowData, Integer> counts(long pass, long passes) throws IOException {
    Map<GenericRowData, Integer> counts = new HashMap<>();
    for (DataFile file : retracted) {
      reader.read(
          TableFile.of(file),
          (row, _) -> {
            if (Math.floorMod(row.hashCode(), passes) == pass) {
              counts.merge(row, 1, Integer::sum);
            }
          });
    }
    return counts;
  }

  private void takeOut(Map<GenericRowData, Integer> counts) throws IOException {
    if (counts.isEmpty()) {
      return;
    }
    Predicate<TableFile> mayHold = pruner(counts.keySet());
    for (TableFile file :
        Stream.concat(
                TableFile.list(table, store, mayHold).stream(), added.stream().filter(mayHold))
            .toList()) {
      if (!counts.isEmpty()) {
        Masked earlier = masked.get(file.uri());
        RoaringBitmap deleted =
            earlier == null
                ? file.deletedRows(Engines.on(store), table.getPath())
                : earlier.deleted();
        int rows =
            reader.read(
                file,
                (row, index) -> {
                  if (counts.containsKey(row) && deleted.checkedAdd(index)) {
                    counts.computeIfPresent(row, (_, count) -> count == 1 ? null : count - 1);
                  }
                });
        masked.put(file.uri(), new Masked(file, rows, deleted));
      }
    }
  }

  private Predicate<TableFile> pruner(Set<GenericRowData> rows) {
    Predicate<TableFile> mayHold = _ -> true;
    for (int i = 0; i < columns.size(); i++) {
      int position = i;
      if (reader.type().getTypeAt(i).getChildren().isEmpty()) {
        mayHold =
            mayHold.and(
                new FilePruner(
                    layout,
                    List.of(columns.get(i)),
                    rows.stream().map(row -> Keys.plain(row.getField(position))).toList()));
      }
    }
    return mayHold;
  }

  private Change change() throws IOException {
    var change = new Change();
    Map<String, Masked> old = new LinkedHashMap<>(masked);
    for (TableFile file : added) {
      Masked read = old.remove(file.uri());
      if (read == null) {
        change.add(file);
      } else {
        change.add(file, read.rows(), read.deleted());
      }
    }
    for (Masked read : old.values()) {
      if (read.deleted().getLongCardinality() > read.file().deletedCount()) {
        change.remove(read.file());
        change.add(read.file(), read.rows(), read.deleted());
      }
    }
    return change;
  }
}
