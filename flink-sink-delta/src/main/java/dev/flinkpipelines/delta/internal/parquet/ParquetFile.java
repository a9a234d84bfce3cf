package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.row.RowAccessor;
import java.io.IOException;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.jspecify.annotations.Nullable;

/** One Parquet file being written. After any failure it can only be abandoned. */
public final class ParquetFile {
  /** No power of two, or a file of the usual size would end in a row group of one batch. */
  private static final long ROW_GROUP_BYTES = 48L << 20;

  private final ParquetWriters writers;
  private final long number;
  private final StreamFile output;
  private RowBatch batch;
  private long rows;

  // Only the encoding thread writes these.
  private @Nullable RowGroup group;
  private long sealedBytes;
  private volatile long size;
  private volatile long groupMemory;

  // Only the file's lane writes this.
  private @Nullable ParquetFileWriter file;

  /** A complete file. Its footer holds the statistics, untruncated. */
  public record Result(long size, long rows, ParquetMetadata footer) {}

  ParquetFile(ParquetWriters writers, long number, ParquetWriters.Destination destination) {
    this.writers = writers;
    this.number = number;
    this.output = new StreamFile(destination);
    this.batch = writers.takeBatch();
  }

  /**
   * Adds a row in any form that {@link RowAccessor} reads, and returns whether {@link #size} or
   * {@link #memory} may have changed.
   */
  public boolean write(Object row) throws IOException {
    rows++;
    if (!batch.add(row)) {
      return false;
    }
    if (batch.isFull()) {
      RowBatch full = batch;
      writers.encode(scratch -> encode(full, scratch, null));
      batch = writers.takeBatch();
    }
    return true;
  }

  public long rows() {
    return rows;
  }

  /** Returns the size of the rows that are encoded so far. */
  public long size() {
    return size;
  }

  public long memory() {
    return batch.memory() + groupMemory;
  }

  /** Has the file completed. One of several other threads then hands over the result. */
  public void finish(ThrowingConsumer<Result, IOException> done) throws IOException {
    writers.encode(scratch -> encode(batch, scratch, done));
  }

  /** Releases the stream. What was written stays behind, and no commit will ever name it. */
  public void abandon() {
    output.closeQuietly();
  }

  private void encode(
      RowBatch full, PageScratch scratch, @Nullable ThrowingConsumer<Result, IOException> done)
      throws IOException {
    if (full.rows() > 0) {
      if (group == null) {
        group = new RowGroup(writers.schema(), scratch);
      }
      group.add(full, scratch);
    }
    writers.recycle(full);
    RowGroup current = group;
    long bytes = current == null ? 0 : current.size();
    size = sealedBytes + bytes;
    if (done != null || bytes >= ROW_GROUP_BYTES) {
      if (current != null) {
        current.seal();
      }
      writers.lanes().start(number, bytes, () -> store(current, done));
      sealedBytes += bytes;
      group = null;
    }
    groupMemory = group == null ? 0 : group.memory();
  }

  private void store(
      @Nullable RowGroup sealed, @Nullable ThrowingConsumer<Result, IOException> done)
      throws IOException {
    if (file == null) {
      file =
          new ParquetFileWriter(
              output,
              writers.schema(),
              ParquetFileWriter.Mode.CREATE,
              ROW_GROUP_BYTES,
              0,
              RowGroup.BOUND_BYTES,
              RowGroup.BOUND_BYTES,
              /* pageWriteChecksumEnabled= */ true);
      file.start();
    }
    if (sealed != null) {
      sealed.writeTo(file);
    }
    if (done != null) {
      file.end(FileCalendar.GREGORIAN_FOOTER);
      done.accept(new Result(output.position(), rows, file.getFooter()));
    }
  }
}
