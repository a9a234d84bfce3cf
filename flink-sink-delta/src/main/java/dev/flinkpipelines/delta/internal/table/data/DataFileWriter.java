package dev.flinkpipelines.delta.internal.table.data;

import dev.flinkpipelines.delta.internal.parquet.ParquetFile;
import dev.flinkpipelines.delta.internal.parquet.ParquetWriters;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.schema.SchemaMatch;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.internal.row.RowAccessor;
import dev.flinkpipelines.internal.runtime.MemoryShare;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows to a table's data files, one open file for each partition. They share the writer's
 * memory: past its allowance, the files that hold the most are closed.
 */
public final class DataFileWriter implements AutoCloseable {
  private static final int BATCHES_IN_BUDGET = 16;
  private static final int MIN_BATCH_BYTES = 16 << 10;
  private static final int MAX_BATCH_BYTES = 16 << 20;

  private final String table;
  private final TableStore store;
  private final Limits limits;
  private final MemoryShare share;
  private final Partitions partitions;
  private final FileStatistics statistics;
  private final ParquetWriters writers;
  private final Map<Object, OpenFile> open = new HashMap<>();

  /**
   * Files that other threads are completing, and then what they came to, in the order of closing.
   */
  private final Set<ParquetFile> closing = ConcurrentHashMap.newKeySet();

  private final SortedMap<Long, DataFile> finished = new ConcurrentSkipListMap<>();
  private long filesClosed;
  private @Nullable OpenFile current;
  private long memory;

  /**
   * When files are closed, and how they are compressed.
   *
   * @param memoryBytes empty to take a part of the JVM's budget
   */
  public record Limits(
      long fileBytes, long fileRows, OptionalLong memoryBytes, CompressionCodecName codec) {
    /**
     * Returns limits that never close a file. Memory is then bounded by the size of a row group.
     */
    public Limits inOneFile() {
      return new Limits(Long.MAX_VALUE, Long.MAX_VALUE, OptionalLong.of(Long.MAX_VALUE), codec);
    }
  }

  /** Returns what fails over a row exactly as {@link #write} would, but writes nothing. */
  public static Consumer<Object> rowCheck(TableLayout layout, RowType columns) {
    SchemaMatch.Result match = SchemaMatch.of(layout, columns);
    var partitions = new Partitions(match.partitions(), columns);
    return ParquetWriters.rowCheck(match.file())
        .andThen(row -> partitions.describe(partitions.keyOf(row)));
  }

  private static final class OpenFile {
    final Object key;
    final Partitions.Partition partition;
    final String path;
    final ParquetFile file;
    long countedMemory;

    OpenFile(Object key, Partitions.Partition partition, String path, ParquetFile file) {
      this.key = key;
      this.partition = partition;
      this.path = path;
      this.file = file;
    }
  }

  public DataFileWriter(
      String table, TableStore store, TableLayout layout, RowType columns, Limits limits) {
    SchemaMatch.Result match = SchemaMatch.of(layout, columns);
    this.table = table;
    this.store = store;
    this.limits = limits;
    this.partitions = new Partitions(match.partitions(), columns);
    this.statistics = new FileStatistics(layout, match.file());
    this.share = new MemoryShare(limits.memoryBytes());
    this.writers =
        new ParquetWriters(
            match.file(),
            limits.codec(),
            () ->
                Math.clamp(
                    share.equalPart() / BATCHES_IN_BUDGET, MIN_BATCH_BYTES, MAX_BATCH_BYTES));
  }

  /** Writes a row in any form that {@link RowAccessor} reads. */
  public void write(Object row) throws IOException {
    Object key = partitions.keyOf(row);
    OpenFile target = current;
    if (target == null || !target.key.equals(key)) {
      target = open.computeIfAbsent(key, this::open);
      current = target;
    }
    if (target.file.write(row) || target.file.rows() >= limits.fileRows()) {
      enforceLimits(target);
    }
  }

  /** Closes all files, and returns those closed since the last call. */
  public List<DataFile> flush() throws IOException {
    for (OpenFile file : List.copyOf(open.values())) {
      finish(file);
    }
    writers.await();
    List<DataFile> files = List.copyOf(finished.values());
    finished.clear();
    return files;
  }

  private OpenFile open(Object key) {
    Partitions.Partition partition = partitions.describe(key);
    String path =
        partition.folder()
            + "part-"
            + UUID.randomUUID()
            + limits.codec().getExtension()
            + ".parquet";
    return new OpenFile(key, partition, path, writers.open(() -> store.create(table + "/" + path)));
  }

  private void enforceLimits(OpenFile changed) throws IOException {
    memory += changed.file.memory() - changed.countedMemory;
    changed.countedMemory = changed.file.memory();
    if (changed.file.size() >= limits.fileBytes() || changed.file.rows() >= limits.fileRows()) {
      finish(changed);
    }
    share.hold(memory);
    long allowance = share.allowance();
    if (memory > allowance) {
      // Freeing a quarter at a time keeps the sorting rare when there are thousands of files.
      List<OpenFile> largestFirst =
          open.values().stream()
              .sorted(Comparator.comparingLong(file -> -file.countedMemory))
              .toList();
      for (int i = 0; i < largestFirst.size() && memory > allowance / 4 * 3; i++) {
        finish(largestFirst.get(i));
      }
    }
  }

  private void finish(OpenFile file) throws IOException {
    long place = filesClosed++;
    closing.add(file.file);
    file.file.finish(result -> {
      finished.put(
          place,
          new DataFile(
              file.path,
              result.size(),
              System.currentTimeMillis(),
              result.rows(),
              file.partition.values(),
              statistics.toJson(result)));
      closing.remove(file.file);
    });
    open.remove(file.key);
    current = null;
    memory -= file.countedMemory;
    share.hold(memory);
  }

  @Override
  public void close() {
    writers.close();
    share.close();
    open.values().forEach(file -> file.file.abandon());
    closing.forEach(ParquetFile::abandon);
  }
}
