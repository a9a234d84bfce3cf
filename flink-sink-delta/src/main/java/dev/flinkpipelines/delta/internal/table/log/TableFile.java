package dev.flinkpipelines.delta.internal.table.log;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.checkpoint.Actions;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import io.delta.kernel.data.Row;
import io.delta.kernel.engine.Engine;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.hadoop.fs.Path;
import org.roaringbitmap.RoaringBitmap;

/**
 * A file of a table with its deletion vector, as an {@code add} action. Kernel's form of that would
 * lose its clustering, and round or garble statistics and partition values.
 */
public final class TableFile {

  private final ObjectNode add;

  /** Takes an action that names a file. A {@code remove} or {@code cdc} may lack some fields. */
  public TableFile(ObjectNode add) {
    this.add = add;
  }

  public static TableFile of(DataFile file) {
    ObjectNode add =
        Actions.JSON
            .createObjectNode()
            .put("path", file.uri())
            .put("size", file.size())
            .put("modificationTime", file.modificationTime())
            .put("stats", file.statistics());
    file.partitionValues().forEach(add.putObject("partitionValues")::put);
    return new TableFile(add);
  }

  /** Returns those of a snapshot's files that pass a test. */
  public static List<TableFile> list(Snapshot snapshot, TableStore store, Predicate<TableFile> test)
      throws IOException {
    List<TableFile> files = new ArrayList<>();
    forEach(snapshot, store, file -> Optional.of(file).filter(test).ifPresent(files::add));
    return files;
  }

  /** Hands over a snapshot's files without holding them. */
  public static void forEach(Snapshot snapshot, TableStore store, Consumer<TableFile> files)
      throws IOException {
    LogReplay.files(snapshot, store, add -> files.accept(new TableFile(add)));
  }

  /** Returns the path as the log spells it, which identifies the file. */
  public String uri() {
    return add.path("path").asText();
  }

  public String location(String table) {
    return location(table, uri());
  }

  public static String location(String table, String uri) {
    return new Path(new Path(table), new Path(URI.create(uri))).toString();
  }

  public long size() {
    return add.path("size").asLong();
  }

  public long modificationTime() {
    return add.path("modificationTime").asLong();
  }

  /** Returns the text of each partition value by physical column name. Null is the empty text. */
  public Map<String, String> partitionValues() {
    return add.path("partitionValues")
        .propertyStream()
        .collect(toMap(Map.Entry::getKey, value -> value.getValue().asText("")));
  }

  /** Returns the statistics, which are empty if the file has none. */
  public ObjectNode statistics() {
    return Actions.statistics(add);
  }

  /** Returns the id that a row has unless the file stores another, in a table that tracks rows. */
  public long rowId(int row) {
    return add.path("baseRowId").asLong() + row;
  }

  public long rowCommitVersion() {
    return add.path("defaultRowCommitVersion").asLong();
  }

  public long deletedCount() {
    return add.at("/deletionVector/cardinality").asLong();
  }

  public RoaringBitmap deletedRows(Engine engine, String table) {
    return deletionVector().map(vector -> vector.load(engine, table)).orElseGet(RoaringBitmap::new);
  }

  public Optional<DeletionVector> deletionVector() {
    return DeletionVector.of(add);
  }

  /** Returns this file with a vector in place of its own, and with bounds that may now be wide. */
  TableFile withDeletions(UUID vectorFile, int offset, int size, long deleted, long rows)
      throws IOException {
    ObjectNode changed =
        add.deepCopy()
            .put(
                "stats",
                Actions.JSON.writeValueAsString(
                    statistics().put("numRecords", rows).put("tightBounds", false)));
    changed
        .putObject("deletionVector")
        .put("storageType", "u")
        .put("pathOrInlineDv", KernelInternals.vectorFileName(vectorFile))
        .put("offset", offset)
        .put("sizeInBytes", size)
        .put("cardinality", deleted);
    return new TableFile(changed);
  }

  Row addAction(boolean changesData) {
    return KernelInternals.action("add", add.deepCopy().put("dataChange", changesData));
  }

  /** Returns the action for a file of the change data feed. */
  Row changeAction() {
    return KernelInternals.action("cdc", add.deepCopy().put("dataChange", false));
  }

  Row removeAction(boolean changesData) {
    return KernelInternals.action(
        "remove",
        add.deepCopy()
            .put("dataChange", changesData)
            .put("deletionTimestamp", System.currentTimeMillis())
            .put("extendedFileMetadata", true));
  }
}
