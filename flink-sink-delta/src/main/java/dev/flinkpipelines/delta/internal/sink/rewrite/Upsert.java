package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.Change;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Works out the commit that merges an epoch's files into a table: of all rows with one key, in the
 * new files or the old, it keeps one and puts the rest into deletion vectors.
 *
 * <p>The writers have looked the keys up in most old files, and only the others are read. A plan
 * holds for one version only. When another writer takes the next, the caller plans again.
 */
public final class Upsert {
  /** A pass that keeps values holds those too. */
  private static final int KEEPING_WEIGHT = 5;

  private static final int DELETE = -1;

  private final Keys keys;
  private final List<DataFile> staged;
  private final List<String> lookups;
  private final DataFileWriter.Limits limits;

  /** What is known of old files by their ids, if one pass takes all keys. */
  private @Nullable Map<String, Matches> known;

  /**
   * The last change of one of the epoch's keys.
   *
   * @param deleted whether the epoch has deleted the key by then, so that no old value is kept
   */
  @SuppressWarnings("ArrayRecordComponent")
  private record Winner(int file, int row, byte[] sequence, boolean deleted) {
    Winner after(@Nullable Winner earlier) {
      return earlier != null && earlier.deleted ? new Winner(file, row, sequence, true) : this;
    }

    boolean losesTo(byte[] other) {
      return Arrays.compareUnsigned(other, sequence) > 0;
    }
  }

  /**
   * Prepares to merge files. Within a key, a later file holds the later change.
   *
   * @param lookups cover all keys of those files, or are none
   */
  public Upsert(
      Keys keys, List<DataFile> staged, List<String> lookups, DataFileWriter.Limits limits) {
    this.keys = keys;
    this.staged = staged;
    this.lookups = lookups;
    this.limits = limits;
  }

  public Change plan(Snapshot table, TableLayout layout, KeptValues kept, TableStore store)
      throws IOException {
    long weight =
        staged.stream().mapToLong(DataFile::rows).sum() * (kept.areNone() ? 1 : KEEPING_WEIGHT);
    return Passes.plan(
        weight,
        passes -> {
          var plan = new Plan(table, layout, kept, store);
          for (long pass = 0; pass < passes; pass++) {
            plan.merge(pass, passes);
          }
          return plan.edits.toChange(limits);
        });
  }

  private final class Plan {
    private final Snapshot table;
    private final TableLayout layout;
    private final KeptValues kept;
    private final TableStore store;
    private final StoredKey key;
    private final FileReader reader;
    private final Edits edits;

    /** By the position of a staged file that holds rows. */
    private final Map<Integer, Edits.Edit> added = new HashMap<>();

    Plan(Snapshot table, TableLayout layout, KeptValues kept, TableStore store) {
      this.table = table;
      this.layout = layout;
      this.kept = kept;
      this.store = store;
      this.key = new StoredKey(keys, layout);
      this.reader = new FileReader(table.getPath(), store, layout, key.columns());
      this.edits = new Edits(table, layout, store);
      for (int i = 0; i < staged.size(); i++) {
        if (!Keys.listsDeletes(staged.get(i))) {
          added.put(i, edits.add(staged.get(i)));
        }
      }
    }

    void merge(long pass, long passes) throws IOException {
      List<Object> values = new ArrayList<>();
      Map<KeyBytes, Winner> winners =
          readStaged(one -> Math.floorMod(one.hash(), passes) == pass, values);
      Map<String, Matches> matches =
          known == null ? Lookups.read(lookups, winners.keySet(), table.getPath(), store) : known;
      known = passes == 1 ? matches : null;
      var mayHold = new FilePruner(layout, key.columns().subList(0, keys.columns().size()), values);
      List<TableFile> files =
          TableFile.list(
              table, store, file -> matches.containsKey(Lookups.idOf(file)) || mayHold.test(file));
      matches.putAll(
          new Matches.Scanner(key, reader, winners.keySet())
              .scan(
                  files.stream()
                      .filter(file -> !matches.containsKey(Lookups.idOf(file)))
                      .toList()));
      var heirs = new IdentityHashMap<Edits.Edit, Map<Integer, KeptValues.Place>>();
      for (TableFile old : files) {
        Matches found = requireNonNull(matches.get(Lookups.idOf(old)));
        if (!found.found().isEmpty()) {
          Edits.Edit edit = edits.of(old, found.rows());
          heirs.put(edit, resolve(found, winners, edit));
        }
      }
      inherit(heirs);
    }

    /** Returns the last change of each key in a pass, and collects the keys for the pruner. */
    private Map<KeyBytes, Winner> readStaged(Predicate<KeyBytes> inPass, List<Object> values)
        throws IOException {
      var deletes =
          new FileReader(table.getPath(), store, keys.deletesLayout(layout), key.columns());
      Map<KeyBytes, Winner> winners = new HashMap<>();
      for (int i = 0; i < staged.size(); i++) {
        int file = added.containsKey(i) ? i : DELETE;
        boolean deleted = file == DELETE && !staged.get(i).path().startsWith(Keys.RETRACTIONS);
        (file == DELETE ? deletes : reader)
            .read(
                TableFile.of(staged.get(i)),
                (row, index) -> {
                  KeyBytes bytes = key.bytesOf(row);
                  if (inPass.test(bytes)) {
                    var change = new Winner(file, index, key.sequenceBytes(row), deleted);
                    Winner earlier = winners.get(bytes);
                    if (earlier == null) {
                      winners.put(bytes, change);
                      values.add(key.of(row));
                    } else if (change.losesTo(earlier.sequence())) {
                      supersede(change);
                    } else {
                      winners.put(bytes, change.after(earlier));
                      supersede(earlier);
                    }
                  }
                });
      }
      return winners;
    }

    /**
     * Decides between an old file's rows and the changes. Returns the rows that were updated, if
     * anything needs them.
     */
    private Map<Integer, KeptValues.Place> resolve(
        Matches matches, Map<KeyBytes, Winner> winners, Edits.Edit old) {
      boolean needsHeirs = !kept.areNone() || layout.hasChangeFeed();
      Map<Integer, KeptValues.Place> updated = new HashMap<>();
      for (Matches.Match match : matches.found()) {
        if (!old.before().contains(match.row())) {
          Winner change = requireNonNull(winners.get(match.key()));
          if (change.losesTo(match.sequence())) {
            supersede(change);
          } else {
            old.after().add(match.row());
            if (change.file() != DELETE && !change.deleted()) {
              staged(change.file()).updates().add(change.row());
              if (needsHeirs) {
                updated.put(match.row(), new KeptValues.Place(change.file(), change.row()));
              }
            }
          }
        }
      }
      return updated;
    }

    /** Marks the updates, and has the new rows that keep something of the old written again. */
    private void inherit(IdentityHashMap<Edits.Edit, Map<Integer, KeptValues.Place>> heirs)
        throws IOException {
      Map<TableFile, Map<Integer, KeptValues.Place>> byFile = new HashMap<>();
      heirs.forEach((old, places) -> {
        places.values().removeIf(place -> staged(place.file()).after().contains(place.row()));
        places.keySet().forEach(row -> old.updates().add(row.intValue()));
        if (!kept.areNone() && !places.isEmpty()) {
          byFile.put(old.file(), places);
        }
      });
      for (DataFile file :
          kept.carryOver(byFile, staged, place -> staged(place.file()).after().add(place.row()))) {
        edits.add(file).updates().add(0L, file.rows());
      }
    }

    private void supersede(Winner change) {
      if (change.file() != DELETE) {
        staged(change.file()).after().add(change.row());
      }
    }

    private Edits.Edit staged(int file) {
      return requireNonNull(added.get(file));
    }
  }
}
