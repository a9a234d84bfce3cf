package dev.flinkpipelines.delta.internal.sink.rewrite;

import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.Change;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import io.delta.kernel.types.StructField;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.roaringbitmap.IntIterator;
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
  private final Edits edits;
  private final List<Edits.Edit> added = new ArrayList<>();
  private final List<DataFile> retracted = new ArrayList<>();

  public Retraction(
      Snapshot table, TableLayout layout, TableStore store, Keys keys, List<DataFile> staged) {
    this.table = table;
    this.layout = layout;
    this.store = store;
    this.columns = keys.columns().stream().map(layout::column).toList();
    this.reader = new FileReader(table.getPath(), store, layout, columns);
    this.edits = new Edits(table, layout, store);
    for (DataFile file : staged) {
      if (Keys.listsDeletes(file)) {
        retracted.add(file);
      } else {
        added.add(edits.add(file));
      }
    }
  }

  public Change plan(DataFileWriter.Limits limits) throws IOException {
    long weight =
        retracted.stream().mapToLong(DataFile::rows).sum() * (1 + columns.size() / COLUMNS_A_KEY);
    return Passes.plan(
        weight,
        passes -> {
          for (long pass = 0; pass < passes; pass++) {
            takeOut(counts(pass, passes));
          }
          return edits.toChange(limits);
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
    for (TableFile file : TableFile.list(table, store, mayHold)) {
      takeOut(counts, file, rows -> edits.of(file, rows));
    }
    for (Edits.Edit edit : added) {
      takeOut(counts, edit.file(), _ -> edit);
    }
  }

  private void takeOut(
      Map<GenericRowData, Integer> counts, TableFile file, IntFunction<Edits.Edit> edit)
      throws IOException {
    if (counts.isEmpty()) {
      return;
    }
    Map<GenericRowData, RoaringBitmap> equal = new HashMap<>();
    int rows =
        reader.read(
            file,
            (row, index) -> {
              if (counts.containsKey(row)) {
                equal.computeIfAbsent(row, _ -> new RoaringBitmap()).add(index);
              }
            });
    equal.forEach((row, positions) -> {
      RoaringBitmap deleted = edit.apply(rows).after();
      for (IntIterator next = positions.getIntIterator();
          next.hasNext() && counts.containsKey(row); ) {
        if (deleted.checkedAdd(next.next())) {
          counts.computeIfPresent(row, (_, count) -> count == 1 ? null : count - 1);
        }
      }
    });
  }

  private Predicate<TableFile> pruner(Set<GenericRowData> rows) {
    Predicate<TableFile> mayHold = _ -> true;
    for (int i = 0; i < columns.size(); i++) {
      int position = i;
      if (reader.type().getTypeAt(i).getChildren().isEmpty()
          && !reader.type().getTypeAt(i).is(LogicalTypeRoot.VARIANT)) {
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
}
