package dev.flinkpipelines.delta.rewrite;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.log.Change;
import dev.flinkpipelines.delta.log.DataFile;
import dev.flinkpipelines.delta.log.Engines;
import dev.flinkpipelines.delta.log.TableFile;
import dev.flinkpipelines.delta.log.TableLog;
import dev.flinkpipelines.delta.schema.DeltaTypes;
import dev.flinkpipelines.delta.schema.TableLayout;
import dev.flinkpipelines.delta.write.DataFileWriter;
import io.delta.kernel.Snapshot;
import io.delta.kernel.engine.Engine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Rewrites a few files of one partition as one file without their deleted rows, in a commit that
 * changes no data. It deletes nothing from storage.
 */
final class Compaction {
  static final int MIN_FILES = 10;
  private static final int MAX_FILES = 200;
  private static final int MAX_ATTEMPTS = 20;

  private final TableLog log;
  private final DataFileWriter.Limits limits;

  /** A file that was read, and where its rows went. */
  private record Input(String uri, RoaringBitmap skipped, int firstOutputRow) {}

  Compaction(TableLog log, DataFileWriter.Limits limits) {
    this.log = log;
    this.limits = limits;
  }

  /** Returns why a table's files must stay as they are, if they must. */
  static Optional<String> obstacle(TableLayout table) {
    if (table.isEnabled("delta.enableRowTracking")) {
      return Optional.of("rewriting would not keep its row ids");
    } else if (table.features().contains("clustering")) {
      return Optional.of("rewriting would undo its clustering");
    }
    return DeltaTypes.toFlink(table.schema()).isEmpty()
        ? Optional.of("it has a column of a type that this sink cannot write")
        : Optional.empty();
  }

  /** Returns the groups of files that are worth rewriting. */
  List<List<TableFile>> choose(Snapshot table) throws IOException {
    List<List<TableFile>> groups = new ArrayList<>();
    Map<Map<String, @Nullable String>, List<TableFile>> small = new HashMap<>();
    for (TableFile file :
        TableFile.list(table, Engines.on(log.store()), file -> isSmall(file) || isHollow(file))) {
      if (isSmall(file)) {
        small.computeIfAbsent(file.partitionValues(), _ -> new ArrayList<>()).add(file);
      } else {
        groups.add(List.of(file));
      }
    }
    small.values().stream()
        .filter(files -> files.size() >= MIN_FILES)
        .map(this::smallest)
        .forEach(groups::add);
    return groups;
  }

  private boolean isSmall(TableFile file) {
    return file.size() < limits.fileBytes() / 2
        && file.statistics().path("numRecords").asLong() < limits.fileRows() / 2;
  }

  private static boolean isHollow(TableFile file) {
    return file.deletedCount() > 0
        && file.deletedCount() * 3 > file.statistics().path("numRecords").asLong();
  }

  /** A file joins only others of its own magnitude, so that each row is rewritten few times. */
  private List<TableFile> smallest(List<TableFile> files) {
    List<TableFile> group = new ArrayList<>();
    long bytes = 0;
    long rows = 0;
    for (TableFile file :
        files.stream()
            .sorted(Comparator.comparingLong(TableFile::size))
            .limit(MAX_FILES)
            .toList()) {
      rows += file.statistics().path("numRecords").asLong();
      if (group.size() >= 2
          && (bytes + file.size() > limits.fileBytes()
              || rows > limits.fileRows()
              || (file.size() > bytes && !isHollow(file)))) {
        break;
      }
      group.add(file);
      bytes += file.size();
    }
    // In the order of writing, so that rising keys stay in order.
    return group.stream().sorted(Comparator.comparingLong(TableFile::modificationTime)).toList();
  }

  /** Returns false if another writer changed the files in a way that cannot be carried over. */
  boolean rewrite(Snapshot table, TableLayout layout, List<TableFile> group) throws IOException {
    Engine engine = Engines.on(log.store());
    var reader = new FileReader(table.getPath(), engine, layout, layout.schema().fields());
    List<Input> inputs = new ArrayList<>();
    List<DataFile> outputs;
    try (var writer =
        new DataFileWriter(
            table.getPath(), log.store(), layout, reader.type(), limits.inOneFile())) {
      int written = 0;
      for (TableFile file : group) {
        RoaringBitmap skipped = file.deletedRows(engine, table.getPath());
        inputs.add(new Input(file.uri(), skipped, written));
        written +=
            reader.read(
                    file,
                    (row, index) -> {
                      if (!skipped.contains(index)) {
                        writer.write(row);
                      }
                    })
                - skipped.getCardinality();
      }
      outputs = writer.flush();
    }
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      Snapshot latest = log.latest().orElseThrow();
      Optional<Change> change =
          TableLog.requireWritable(latest).equals(layout)
              ? plan(latest, engine, inputs, outputs)
              : Optional.empty();
      if (change.isEmpty()) {
        return false;
      } else if (log.rearrange(latest, change.get())) {
        return true;
      }
    }
    return false;
  }

  /** Rows that were deleted from the inputs meanwhile are deleted from the output too. */
  private static Optional<Change> plan(
      Snapshot latest, Engine engine, List<Input> inputs, List<DataFile> outputs)
      throws IOException {
    Map<String, Input> byUri =
        inputs.stream().collect(Collectors.toMap(Input::uri, input -> input));
    List<TableFile> current = TableFile.list(latest, engine, file -> byUri.containsKey(file.uri()));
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
