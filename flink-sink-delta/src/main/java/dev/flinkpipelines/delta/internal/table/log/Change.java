package dev.flinkpipelines.delta.internal.table.log;

import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.internal.row.ByteSink;
import io.delta.kernel.data.Row;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.roaringbitmap.RoaringBitmap;

/**
 * The files that one commit adds and removes, and the rows that it deletes from files that stay.
 */
public final class Change {
  private static final int VECTOR_FILE_VERSION = 1;
  private static final int PORTABLE_BITMAP_MAGIC = 1681511377;

  private final List<TableFile> added = new ArrayList<>();
  private final List<TableFile> removed = new ArrayList<>();
  private final List<TableFile> recorded = new ArrayList<>();
  private final UUID vectorFile = UUID.randomUUID();
  private final ByteSink vectors = new ByteSink();
  private final Map<String, Long> rowCounts = new HashMap<>();

  public void add(TableFile file) {
    added.add(file);
  }

  /** Adds a file of the change data feed. */
  public void record(TableFile file) {
    recorded.add(file);
  }

  /**
   * Returns whether it has such files. Kernel refuses to change rows in a table with a feed, so it
   * is told that the removals change no data, and the commit is amended.
   */
  boolean isRecorded() {
    return !recorded.isEmpty();
  }

  /** Notes what the commit does to rows that a key or their values identify. */
  public void countRows(long inserted, long updated, long deleted) {
    rowCounts.putAll(
        Map.of(
            "numTargetRowsInserted",
            inserted,
            "numTargetRowsUpdated",
            updated,
            "numTargetRowsDeleted",
            deleted));
  }

  /**
   * Returns the operation's metrics by Spark's names. A file that only gets a new deletion vector
   * counts as neither added nor removed.
   */
  Map<String, Long> metrics() {
    Set<String> before = removed.stream().map(TableFile::uri).collect(toSet());
    Set<String> after = added.stream().map(TableFile::uri).collect(toSet());
    List<TableFile> fresh = added.stream().filter(file -> !before.contains(file.uri())).toList();
    List<TableFile> gone = removed.stream().filter(file -> !after.contains(file.uri())).toList();
    Map<String, Long> metrics = new HashMap<>(rowCounts);
    metrics.put("numAddedFiles", (long) fresh.size());
    metrics.put("numOutputBytes", fresh.stream().mapToLong(TableFile::size).sum());
    metrics.put(
        "numOutputRows",
        fresh.stream()
            .mapToLong(file -> file.statistics().path("numRecords").asLong() - file.deletedCount())
            .sum());
    metrics.put("numRemovedFiles", (long) gone.size());
    metrics.put("numRemovedBytes", gone.stream().mapToLong(TableFile::size).sum());
    metrics.put(
        "numDeletionVectorsAdded", added.stream().filter(file -> file.deletedCount() > 0).count());
    metrics.put(
        "numDeletionVectorsRemoved",
        removed.stream().filter(file -> file.deletedCount() > 0).count());
    return metrics;
  }

  public void remove(TableFile file) {
    removed.add(file);
  }

  /** Adds a file of {@code rows} rows without some of them, unless none would be left. */
  public void add(TableFile file, long rows, RoaringBitmap deleted) throws IOException {
    if (deleted.isEmpty()) {
      add(file);
    } else if (deleted.getLongCardinality() < rows) {
      if (vectors.size() == 0) {
        vectors.write(VECTOR_FILE_VERSION);
      }
      byte[] vector = serialize(deleted);
      added.add(
          file.withDeletions(
              vectorFile, vectors.size(), vector.length, deleted.getLongCardinality(), rows));
      var checksum = new CRC32();
      checksum.update(vector);
      vectors.write(
          ByteBuffer.allocate(vector.length + 2 * Integer.BYTES)
              .putInt(vector.length)
              .put(vector)
              .putInt((int) checksum.getValue())
              .array());
    }
  }

  /**
   * The protocol's 64-bit bitmap is a count of 32-bit ones, each after its upper bits. We need one.
   */
  private static byte[] serialize(RoaringBitmap rows) {
    rows.runOptimize();
    ByteBuffer bytes =
        ByteBuffer.allocate(2 * Integer.BYTES + Long.BYTES + rows.serializedSizeInBytes())
            .order(ByteOrder.LITTLE_ENDIAN);
    rows.serialize(bytes.putInt(PORTABLE_BITMAP_MAGIC).putLong(1).putInt(0));
    return bytes.array();
  }

  /** Writes the deletion vectors, and returns the actions. */
  List<Row> stage(String table, TableStore store, boolean changesData) throws IOException {
    if (vectors.size() > 0) {
      try (OutputStream out = store.create(table + "/deletion_vector_" + vectorFile + ".bin")) {
        out.write(vectors.array(), 0, vectors.size());
      }
    }
    // After a rewind a file may replace itself, and readers disagree on a remove beside its add.
    Set<String> whole =
        added.stream()
            .filter(file -> file.deletedCount() == 0)
            .map(TableFile::uri)
            .collect(toSet());
    return Stream.of(
            removed.stream()
                .filter(file -> file.deletedCount() > 0 || !whole.contains(file.uri()))
                .map(file -> file.removeAction(changesData && !isRecorded())),
            added.stream().map(file -> file.addAction(changesData)),
            recorded.stream().map(TableFile::changeAction))
        .flatMap(actions -> actions)
        .toList();
  }
}
