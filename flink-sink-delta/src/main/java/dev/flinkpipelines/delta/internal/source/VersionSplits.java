package dev.flinkpipelines.delta.internal.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.checkpoint.LogFiles;
import dev.flinkpipelines.delta.internal.table.log.DeletionVector;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.source.Condition;
import dev.flinkpipelines.spi.SinkOptions;
import io.delta.kernel.Snapshot;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Works out the splits of one version, as a snapshot or as a commit. It keeps no file's statistics.
 */
final class VersionSplits {
  private static final Set<String> KINDS = Set.of("add", "remove", "cdc", "commitInfo", "metaData");

  private final SourceTable table;
  private final ReadSchema<?> schema;
  private final Predicate<TableFile> filter;
  private final long version;

  private final long schemaVersion;
  private final Map<Map<String, String>, Map<String, String>> partitions = new HashMap<>();
  private final List<Split> splits = new ArrayList<>();
  private final Map<URI, Entry> added = new HashMap<>();
  private final Map<URI, Entry> removed = new HashMap<>();
  private final List<Entry> recorded = new ArrayList<>();
  private final Set<URI> undescribed = new HashSet<>();
  private long millis;
  private String operation = "a commit";

  /** A file that an action names, and whether it passes the filter. */
  private record Entry(
      String uri,
      long size,
      long modified,
      Map<String, String> partition,
      @Nullable DeletionVector deleted,
      boolean isWanted) {}

  VersionSplits(
      SourceTable table, ReadSchema<?> schema, Condition filter, long version, long schemaVersion) {
    this.table = table;
    this.schema = schema;
    this.filter = new FileFilter(filter, schema.layout());
    this.version = version;

    this.schemaVersion = schemaVersion;
  }

  List<Split> ofSnapshot() throws IOException {
    Snapshot snapshot = table.at(version);
    millis = snapshot.getTimestamp(table.engine());
    TableFile.forEach(snapshot, table.store(), file -> addWhole(Split.Kind.INSERTS, entry(file)));
    return sorted();
  }

  List<Split> ofCommit(FileStatus commit) throws IOException {
    millis = commit.getModificationTime();
    LogFiles.read(table.store(), commit, KINDS, this::note);
    if (table.options().get(ReadOptions.CHANGE_FEED)) {
      addChanges();
    } else if (removed.isEmpty() || takesAddedFiles()) {
      added.values().forEach(file -> addWhole(Split.Kind.INSERTS, file));
    }
    return sorted();
  }

  private void note(String kind, ObjectNode action) {
    var file = new TableFile(action);
    if (kind.equals("commitInfo")) {
      millis = action.path("inCommitTimestamp").asLong(millis);
      operation = action.path("operation").asText(operation);
    } else if (kind.equals("metaData")) {
      // A column may have come and changed its meaning since the stream last looked.
      Map<String, String> properties =
          action
              .path("configuration")
              .propertyStream()
              .collect(
                  Collectors.toMap(Map.Entry::getKey, property -> property.getValue().asText()));
      schema.requireSameColumns(
          ReadSchema.physicalNames(
              new TableLayout(
                  KernelInternals.parseSchema(action.path("schemaString").asText()),
                  List.of(),
                  properties,
                  Set.of())));
    } else if (kind.equals("cdc")) {
      recorded.add(entry(file));
    } else if (action.path("dataChange").asBoolean(true)) {
      (kind.equals("add") ? added : removed).put(URI.create(file.uri()), entry(file));
      if (kind.equals("remove")
          && !(action.hasNonNull("size") && action.hasNonNull("partitionValues"))) {
        undescribed.add(URI.create(file.uri()));
      }
    }
  }

  /** Decides, as Spark does, what an append stream makes of a commit that removes files. */
  private boolean takesAddedFiles() {
    SinkOptions options = table.options();
    if (options.get(ReadOptions.SKIP_CHANGES)) {
      return false;
    } else if (options.get(ReadOptions.IGNORE_CHANGES)
        || (added.isEmpty() && options.get(ReadOptions.IGNORE_DELETES))) {
      return true;
    } else if (table.feed() != null) {
      throw new PipelineException(
          "version %d (%s) updates or deletes rows, and the pipeline's own flows only append to this table. Rebuild what reads it with fullRefresh(...), or give the table the option '%s', by which all but materialized views skip such commits."
              .formatted(version, operation, ReadOptions.SKIP_CHANGES.key()));
    }
    throw new PipelineException(
        "version %d (%s) %s rows, and this stream reads only appends. To skip such commits, set the option '%s'. To get their changes, set 'readChangeFeed' in a new stream, but do not start that here: earlier commits may be unread too."
            .formatted(
                version,
                operation,
                added.isEmpty() ? "deletes" : "updates or deletes",
                (added.isEmpty() ? ReadOptions.IGNORE_DELETES : ReadOptions.SKIP_CHANGES).key()));
  }

  private void addChanges() throws IOException {
    if (!recorded.isEmpty()) {
      recorded.forEach(file -> addWhole(Split.Kind.RECORDED_RETRACTIONS, file));
      recorded.forEach(file -> addWhole(Split.Kind.RECORDED_ADDITIONS, file));
      return;
    } else if (!undescribed.isEmpty()) {
      // Older writers say no more of a file that they remove than its path.
      for (TableFile file :
          TableFile.list(
              table.at(version - 1),
              table.store(),
              file -> undescribed.contains(URI.create(file.uri())))) {
        removed.put(URI.create(file.uri()), entry(file));
      }
    }
    removed.forEach((path, file) -> addDifference(Split.Kind.DELETES, file, added.get(path)));
    added.forEach((path, file) -> addDifference(Split.Kind.INSERTS, file, removed.get(path)));
  }

  /** Adds the rows that a file has on one side of the commit, and lacks on the other. */
  private void addDifference(Split.Kind kind, Entry file, @Nullable Entry other) {
    if (other == null) {
      addWhole(kind, file);
    } else if (other.deleted() != null) {
      add(kind, file, other.deleted());
    }
  }

  private void addWhole(Split.Kind kind, Entry file) {
    add(kind, file, null);
  }

  private void add(Split.Kind kind, Entry file, @Nullable DeletionVector only) {
    for (long start = 0; file.isWanted() && start < file.size(); start += Split.BYTES) {
      splits.add(
          new Split(
              version,
              millis,
              schema.version(),
              schemaVersion,
              kind,
              file.uri(),
              file.size(),
              file.modified(),
              file.partition(),
              start,
              only,
              file.deleted(),
              0));
    }
  }

  private Entry entry(TableFile file) {
    return new Entry(
        file.uri(),
        file.size(),
        file.modificationTime(),
        partitions.computeIfAbsent(file.partitionValues(), Map::copyOf),
        file.deletionVector().orElse(null),
        filter.test(file));
  }

  private List<Split> sorted() {
    splits.sort(Split.ORDER);
    return splits;
  }
}
