package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.Change;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.Engines;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.types.StructField;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Works out the commit that merges an epoch's files into a table: of all rows with one key, in the
 * new files or the old, it keeps one and puts the rest into deletion vectors.
 *
 * <p>A plan holds for one version only. When another writer takes the next, the caller plans again,
 * and only the files that are new since then are read.
 */
public final class Upsert {

  /** A pass that keeps values holds those too. */
  private static final int KEEPING_WEIGHT = 5;

  private static final int DELETE = -1;

  private final Keys keys;
  private final List<DataFile> staged;

  private final Map<String, Scanned> scanned = new HashMap<>();

  /**
   * A row with one of the epoch's keys.
   *
   * @param deleted whether the epoch has deleted the key by then, so that no old value is kept
   */
  private record Found(Object key, int file, int row, @Nullable Object sequence, boolean deleted) {
    Found after(@Nullable Found earlier) {
      return earlier != null && earlier.deleted ? new Found(key, file, row, sequence, true) : this;
    }
  }

  private record Scanned(int rows, List<Found> matches) {}

  /** An old file, and the rows that are gone from it once this commit is made. */
  private record Touched(TableFile file, int rows, RoaringBitmap before, RoaringBitmap after) {}

  /** Prepares to merge files. Within a key, a later file holds the later change. */
  public Upsert(Keys keys, List<DataFile> staged) {
    this.keys = keys;
    this.staged = staged;
  }

  public Change plan(Snapshot table, TableLayout layout, KeptValues kept, TableStore store)
      throws IOException {
    long weight =
        staged.stream().mapToLong(DataFile::rows).sum() * (kept.areNone() ? 1 : KEEPING_WEIGHT);
    return Passes.plan(weight, passes -> plan(table, layout, kept, store, passes));
  }

  private Change plan(
      Snapshot table, TableLayout layout, KeptValues kept, TableStore store, long passes)
      throws IOException {
    Engine engine = Engines.on(store);
    var key = new StoredKey(keys, layout);
    List<StructField> keyColumns = key.columns().subList(0, keys.columns().size());
    var reader = new FileReader(table.getPath(), store, layout, key.columns());
    var deletes = new FileReader(table.getPath(), store, keys.deletesLayout(layout), keyColumns);
    List<RoaringBitmap> superseded = staged.stream().map(_ -> new RoaringBitmap()).toList();
    Map<String, Touched> touched = new LinkedHashMap<>();
    List<DataFile> rewritten = new ArrayList<>();

    for (int pass = 0; pass < passes; pass++) {
      int share = pass;
      Map<Object, Found> winners =
          readStaged(
              key,
              reader,
              deletes,
              value -> Math.floorMod(value.hashCode(), passes) == share,
              superseded);
      Map<TableFile, Map<Integer, KeptValues.Place>> heirs = new LinkedHashMap<>();
      for (TableFile old :
          TableFile.list(table, store, new FilePruner(layout, keyColumns, winners.keySet()))) {
        Scanned scan = passes == 1 ? scanned.get(old.uri()) : null;
        if (scan == null) {
          scan = scan(old, key, reader, winners.keySet());
        }
        if (passes == 1) {
          scanned.put(old.uri(), scan);
        }
        if (!scan.matches().isEmpty()) {
          int rows = scan.rows();
          Touched file =
              touched.computeIfAbsent(
                  old.uri(),
                  _ -> {
                    RoaringBitmap deleted = old.deletedRows(engine, table.getPath());
                    return new Touched(old, rows, deleted, deleted.clone());
                  });
          Map<Integer, KeptValues.Place> replaced = resolve(scan, winners, superseded, file);
          if (!kept.areNone() && !replaced.isEmpty()) {
            heirs.put(old, replaced);
          }
        }
      }
      heirs
          .values()
          .forEach(places ->
              places
                  .values()
                  .removeIf(place -> superseded.get(place.file()).contains(place.row())));
      rewritten.addAll(
          kept.carryOver(heirs, staged, place -> superseded.get(place.file()).add(place.row())));
    }
    Change change = change(superseded, touched.values());
    rewritten.forEach(file -> change.add(TableFile.of(file)));
    return change;
  }

  private Map<Object, Found> readStaged(
      StoredKey key,
      FileReader reader,
      FileReader deletes,
      Predicate<Object> inPass,
      List<RoaringBitmap> superseded)
      throws IOException {
    Map<Object, Found> winners = new HashMap<>();
    for (int i = 0; i < staged.size(); i++) {
      int file = Keys.listsDeletes(staged.get(i)) ? DELETE : i;
      boolean deleted = file == DELETE && !staged.get(i).path().startsWith(Keys.RETRACTIONS);
      (file == DELETE ? deletes : reader)
          .read(
              TableFile.of(staged.get(i)),
              (row, index) -> {
                var change = new Found(key.of(row), file, index, key.sequenceOf(row), deleted);
                if (inPass.test(change.key())) {
                  Found earlier = winners.get(change.key());
                  if (earlier != null && Keys.compare(earlier.sequence(), change.sequence()) > 0) {
                    supersede(change, superseded);
                  } else {
                    winners.put(change.key(), change.after(earlier));
                    if (earlier != null) {
                      supersede(earlier, superseded);
                    }
                  }
                }
              });
    }
    return winners;
  }

  private static Scanned scan(TableFile old, StoredKey key, FileReader reader, Set<Object> wanted)
      throws IOException {
    List<Found> matches = new ArrayList<>();
    int rows =
        reader.read(
            old,
            (row, index) -> {
              Object found = key.of(row);
              if (wanted.contains(found)) {
                matches.add(new Found(found, DELETE, index, key.sequenceOf(row), false));
              }
            });
    return new Scanned(rows, matches);
  }

  /** Decides between an old file's rows and the changes. Returns the rows that were updated. */
  private static Map<Integer, KeptValues.Place> resolve(
      Scanned scan, Map<Object, Found> winners, List<RoaringBitmap> superseded, Touched old) {
    Map<Integer, KeptValues.Place> updated = new HashMap<>();
    for (Found row : scan.matches()) {
      if (!old.before().contains(row.row())) {
        Found change = requireNonNull(winners.get(row.key()));
        if (Keys.compare(row.sequence(), change.sequence()) > 0) {
          supersede(change, superseded);
        } else {
          old.after().add(row.row());
          if (change.file() != DELETE && !change.deleted()) {
            updated.put(row.row(), new KeptValues.Place(change.file(), change.row()));
          }
        }
      }
    }
    return updated;
  }

  private Change change(List<RoaringBitmap> superseded, Collection<Touched> touched)
      throws IOException {
    var change = new Change();
    for (Touched old : touched) {
      if (!old.after().equals(old.before())) {
        change.remove(old.file());
        change.add(old.file(), old.rows(), old.after());
      }
    }
    for (int i = 0; i < staged.size(); i++) {
      if (!Keys.listsDeletes(staged.get(i))) {
        change.add(TableFile.of(staged.get(i)), staged.get(i).rows(), superseded.get(i));
      }
    }
    return change;
  }

  private static void supersede(Found change, List<RoaringBitmap> superseded) {
    if (change.file() != DELETE) {
      superseded.get(change.file()).add(change.row());
    }
  }
}
