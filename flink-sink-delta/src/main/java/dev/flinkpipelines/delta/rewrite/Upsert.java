package dev.flinkpipelines.delta.rewrite;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.log.Change;
import dev.flinkpipelines.delta.log.DataFile;
import dev.flinkpipelines.delta.log.TableFile;
import dev.flinkpipelines.delta.schema.TableLayout;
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
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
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
  /** More keys than this are handled in passes, by hash, so that the heap stays bounded. */
  private static final long KEYS_PER_PASS = 1_000_000;

  private static final int DELETE = -1;

  private final Keys keys;
  private final List<DataFile> staged;
  private final int passes;
  private final Map<String, Scanned> scanned = new HashMap<>();

  /** A row with one of the epoch's keys. */
  private record Found(Object key, int file, int row, @Nullable Object sequence) {}

  private record Scanned(int rows, List<Found> matches) {}

  /** An old file, and the rows that are gone from it once this commit is made. */
  private record Touched(TableFile file, int rows, RoaringBitmap before, RoaringBitmap after) {}

  /** Prepares to merge files. Within a key, a later file holds the later change. */
  public Upsert(Keys keys, List<DataFile> staged) {
    this.keys = keys;
    this.staged = staged;
    this.passes = (int) (staged.stream().mapToLong(DataFile::rows).sum() / KEYS_PER_PASS + 1);
  }

  public Change plan(Snapshot table, TableLayout layout, Engine engine) throws IOException {
    List<StructField> keyColumns = keys.columns().stream().map(layout::column).toList();
    var reader =
        new FileReader(
            table.getPath(),
            engine,
            layout,
            Stream.concat(
                    keyColumns.stream(), Stream.ofNullable(keys.sequenceBy()).map(layout::column))
                .toList());
    var deletes = new FileReader(table.getPath(), engine, keys.deletesLayout(layout), keyColumns);
    List<RoaringBitmap> superseded = staged.stream().map(file -> new RoaringBitmap()).toList();
    Map<String, Touched> touched = new LinkedHashMap<>();
    for (int pass = 0; pass < passes; pass++) {
      Map<Object, Found> winners = readStaged(reader, deletes, pass, superseded);
      for (TableFile old :
          TableFile.list(
              table, engine, new FilePruner(layout, keyColumns, reader, winners.keySet()))) {
        Scanned scan = scan(old, reader, winners.keySet());
        if (!scan.matches().isEmpty()) {
          resolve(
              scan,
              winners,
              superseded,
              touched.computeIfAbsent(
                  old.uri(),
                  uri -> {
                    RoaringBitmap deleted = old.deletedRows(engine, table.getPath());
                    return new Touched(old, scan.rows(), deleted, deleted.clone());
                  }));
        }
      }
    }
    return change(superseded, touched.values());
  }

  private Map<Object, Found> readStaged(
      FileReader reader, FileReader deletes, int pass, List<RoaringBitmap> superseded)
      throws IOException {
    Map<Object, Found> winners = new HashMap<>();
    for (int i = 0; i < staged.size(); i++) {
      int file = isDeletes(staged.get(i)) ? DELETE : i;
      (file == DELETE ? deletes : reader)
          .read(
              TableFile.of(staged.get(i)),
              (row, index) -> {
                Found change = found(row, file, index);
                if (Math.floorMod(change.key().hashCode(), passes) == pass) {
                  Found earlier = winners.put(change.key(), change);
                  if (earlier != null && Keys.compare(earlier.sequence(), change.sequence()) > 0) {
                    winners.put(change.key(), earlier);
                    supersede(change, superseded);
                  } else if (earlier != null) {
                    supersede(earlier, superseded);
                  }
                }
              });
    }
    return winners;
  }

  private Scanned scan(TableFile old, FileReader reader, Set<Object> wanted) throws IOException {
    Scanned scan = scanned.get(old.uri());
    if (scan == null) {
      List<Found> matches = new ArrayList<>();
      scan =
          new Scanned(
              reader.read(
                  old,
                  (row, index) -> {
                    if (wanted.contains(Keys.of(row, keys.columns().size()))) {
                      matches.add(found(row, DELETE, index));
                    }
                  }),
              matches);
      if (passes == 1) {
        scanned.put(old.uri(), scan);
      }
    }
    return scan;
  }

  private static void resolve(
      Scanned scan, Map<Object, Found> winners, List<RoaringBitmap> superseded, Touched old) {
    for (Found row : scan.matches()) {
      if (!old.before().contains(row.row())) {
        Found change = requireNonNull(winners.get(row.key()));
        if (Keys.compare(row.sequence(), change.sequence()) > 0) {
          supersede(change, superseded);
        } else {
          old.after().add(row.row());
        }
      }
    }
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
      if (!isDeletes(staged.get(i))) {
        change.add(TableFile.of(staged.get(i)), staged.get(i).rows(), superseded.get(i));
      }
    }
    return change;
  }

  private Found found(GenericRowData row, int file, int index) {
    int keyCount = keys.columns().size();
    return new Found(
        Keys.of(row, keyCount),
        file,
        index,
        row.getArity() > keyCount ? row.getField(keyCount) : null);
  }

  private static void supersede(Found change, List<RoaringBitmap> superseded) {
    if (change.file() != DELETE) {
      superseded.get(change.file()).add(change.row());
    }
  }

  private static boolean isDeletes(DataFile file) {
    return file.path().startsWith(Keys.DELETES);
  }
}
