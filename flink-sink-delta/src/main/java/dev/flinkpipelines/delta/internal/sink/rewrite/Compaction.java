package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.Change;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.Engines;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.log.TableLocator;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.StoredParquet;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.Snapshot;
import io.delta.kernel.engine.Engine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.table.data.GenericRowData;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Rewrites a few files of one partition as one file without their deleted rows, in a commit that
 * changes no data. It deletes nothing from storage, and leaves alone what it cannot copy exactly.
 */
final class Compaction {
  static final int MIN_FILES = 10;
  private static final int MAX_FILES = 200;
  private static final int MAX_ATTEMPTS = 20;

  private static final Logger LOG = LoggerFactory.getLogger(Compaction.class);

  private final TableLog log;
  private final Set<String> leftAlone = new HashSet<>();
  private final DataFileWriter.Limits limits;

  /** A file that was read, and where its rows went. */
  private record Input(String uri, RoaringBitmap skipped, int firstOutputRow) {}

  Compaction(TableLog log, DataFileWriter.Limits limits) {
    this.log = log;
    this.limits = limits;
  }

  /** Returns why a table's files must stay as they are, if they must. */
  Optional<String> obstacle(TableLayout table) throws IOException {
    if (!log.allows(TableLocator.Maintenance.DATA_REORGANIZATION)) {
      return Optional.of("its catalog does not allow that");

    } else if (table.features().contains("clustering")) {
      return Optional.of("rewriting would undo its clustering");
    }
    return !table.allowsCopies()
        ? Optional.of("it has a column of a type that this sink cannot write")
        : Optional.empty();
  }

  /** Returns the groups of files that are worth rewriting. */
  List<List<TableFile>> choose(Snapshot table, TableLayout layout) throws IOException {
    List<TableFile> candidates =
        TableFile.list(table, log.store(), file -> isSmall(file) || hasManyDeletedRows(file));
    leftAlone.retainAll(candidates.stream().map(TableFile::uri).collect(toSet()));
    List<List<TableFile>> groups = new ArrayList<>();
    Map<Map<String, String>, List<TableFile>> small = new HashMap<>();
    for (TableFile file : candidates) {
      if (isSmall(file)) {
        small.computeIfAbsent(file.partitionValues(), _ -> new ArrayList<>()).add(file);
      } else {
        groups.add(copyable(List.of(file), table, layout));
      }
    }
    for (List<TableFile> files : small.values()) {
      List<TableFile> usable =
          files.size() < MIN_FILES ? List.of() : copyable(files, table, layout);
      if (usable.size() >= MIN_FILES) {
        groups.add(smallest(usable));
      }
    }
    groups.removeIf(List::isEmpty);
    return groups;
  }

  /** Returns the smallest of a partition's files that can be copied exactly, the smallest first. */
  private List<TableFile> copyable(List<TableFile> files, Snapshot table, TableLayout layout)
      throws IOException {
    List<TableFile> copyable = new ArrayList<>();
    if (ExactCopies.arePossible(layout.verbatim(), files.getFirst().partitionValues())) {
      for (TableFile file :
          files.stream().sorted(Comparator.comparingLong(TableFile::size)).toList()) {
        if (copyable.size() < MAX_FILES && !leftAlone.contains(file.uri())) {
          if (ExactCopies.arePossible(
              StoredParquet.footer(log.store(), file.location(table.getPath()), file.size()))) {
            copyable.add(file);
          } else {
            leftAlone.add(file.uri());
          }
        }
      }
    }
    return copyable;
  }

  private boolean isSmall(TableFile file) {
    return file.size() < limits.fileBytes() / 2
        && file.statistics().path("numRecords").asLong() < limits.fileRows() / 2;
  }

  private static boolean hasManyDeletedRows(TableFile file) {
    return file.deletedCount() > 0
        && file.deletedCount() * 3 > file.statistics().path("numRecords").asLong();
  }

  /** A file joins only others of its own magnitude, so that each row is rewritten few times. */
  private List<TableFile> smallest(List<TableFile> files) {
    List<TableFile> group = new ArrayList<>();
    long bytes = 0;
    long rows = 0;
    for (TableFile file : files) {
      rows += file.statistics().path("numRecords").asLong();
      if (group.size() >= 2
          && (bytes + file.size() > limits.fileBytes()
              || rows > limits.fileRows()
              || (file.size() > bytes && !hasManyDeletedRows(file)))) {
        break;
      }
      group.add(file);
      bytes += file.size();
    }
    // In the order of writing, so that rising keys stay in order.
    return group.stream().sorted(Comparator.comparingLong(TableFile::modificationTime)).toList();
  }

  /**
   * Returns the commit, or empty if a file turned out not to fit the table, or another writer
   * changed the files in a way that cannot be carried over.
   */
  Optional<Snapshot> rewrite(Snapshot table, TableLayout layout, List<TableFile> group)
      throws IOException {
    Engine engine = Engines.on(log.store());
    TableLayout verbatim = layout.verbatim().plus(layout.rowTrackingColumns());
    var reader = new FileReader(table.getPath(), log.store(), verbatim, verbatim.schema().fields());
    List<Input> inputs = new ArrayList<>();
    List<DataFile> outputs;
    TableFile current = group.getFirst();
    try (var writer =
        new DataFileWriter(
            table.getPath(), log.store(), verbatim, reader.type(), limits.inOneFile())) {
      int written = 0;
      for (TableFile file : group) {
        current = file;
        RoaringBitmap skipped = file.deletedRows(engine, table.getPath());
        inputs.add(new Input(file.uri(), skipped, written));
        written +=
            reader.read(
                    file,
                    (row, index) -> {
                      if (!skipped.contains(index)) {
                        if (layout.tracksRows()) {
                          keepTracking(row, file, index);
                        }
                        writer.write(row);
                      }
                    })
                - skipped.getCardinality();
      }
      outputs = writer.flush();
    } catch (PipelineException | UnsupportedOperationException | IllegalArgumentException e) {
      LOG.warn(
          "{} of {} cannot be copied, and is left as it is.", current.uri(), table.getPath(), e);
      leftAlone.add(current.uri());
      return Optional.empty();
    }
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      Snapshot latest = log.latest().orElseThrow();
      Optional<Change> change =
          TableLog.requireWritable(latest).equals(layout)
              ? plan(latest, engine, inputs, outputs)
              : Optional.empty();
      Optional<Snapshot> committed =
          change.isEmpty() ? Optional.empty() : log.rearrange(latest, change.get());
      if (change.isEmpty() || committed.isPresent()) {
        return committed;
      }
    }
    return Optional.empty();
  }

  /** Fills a row's last two columns, unless an earlier move has. */
  private static void keepTracking(GenericRowData row, TableFile file, int index) {
    int id = row.getArity() - 2;
    row.setField(id, Objects.requireNonNullElse(row.getField(id), file.rowId(index)));
    row.setField(id + 1, Objects.requireNonNullElse(row.getField(id + 1), file.rowCommitVersion()));
  }

  /** Rows that were deleted from the inputs meanwhile are deleted from the output too. */
  private Optional<Change> plan(
      Snapshot latest, Engine engine, List<Input> inputs, List<DataFile> outputs)
      throws IOException {
    Map<String, Input> byUri =
        inputs.stream().collect(Collectors.toMap(Input::uri, input -> input));
    List<TableFile> current =
        TableFile.list(latest, log.store(), file -> byUri.containsKey(file.uri()));
    if (current.size() < inputs.size() || outputs.size() > 1) {
      return Optional.empty();
    }
    var change = new Change();
    var deleted = new RoaringBitmap();
    for (TableFile file : current) {
      Input input = requireNonNull(byUri.get(file.uri()));
      RoaringBitmap now = file.deletedRows(engine, latest.getPath());
      if (!now.contains(input.skipped())) {
        return Optional.empty();
      }
      RoaringBitmap.andNot(now, input.skipped()).stream()
          .forEach(row -> deleted.add(input.firstOutputRow() + row - input.skipped().rank(row)));
      change.remove(file);
    }
    for (DataFile output : outputs) {
      change.add(TableFile.of(output), output.rows(), deleted);
    }
    return Optional.of(change);
  }
}
