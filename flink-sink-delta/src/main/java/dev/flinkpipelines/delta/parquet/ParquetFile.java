package dev.flinkpipelines.delta.parquet;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.jspecify.annotations.Nullable;

/** One Parquet file being written. After any failure it can only be abandoned. */
public final class ParquetFile {
  private static final long ROW_GROUP_BYTES = 64L << 20;

  private final ParquetWriters writers;
  private final StreamFile output;
  private RowBatch batch;
  private long rows;

  // Only the helper thread writes these.
  private @Nullable RowGroup group;
  private @Nullable ParquetFileWriter file;
  private volatile long size;
  private volatile long groupMemory;

  /** A complete file. Its footer holds the statistics, untruncated. */
  public record Result(long size, long rows, ParquetMetadata footer) {}

  ParquetFile(ParquetWriters writers, ParquetWriters.Destination destination) {
    this.writers = writers;
    this.output = new StreamFile(destination);
    this.batch = writers.takeBatch();
  }

  /** Adds a row, and returns whether {@link #size} or {@link #memory} may have changed. */
  public boolean write(RowData row) throws IOException {
    rows++;
    if (!batch.add(row)) {
      return false;
    }
    if (batch.isFull()) {
      RowBatch full = batch;
      writers.encode(scratch -> writePages(full, scratch, false));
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

  /** Has the helper thread complete the file and hand over the result. */
  public void finish(ThrowingConsumer<Result, IOException> done) throws IOException {
    writers.encode(
        scratch -> {
          writePages(batch, scratch, true);
          ParquetFileWriter written = requireNonNull(file, "A file needs at least one row");
          written.end(Map.of());
          done.accept(new Result(output.position(), rows, written.getFooter()));
        });
  }

  /** Releases the stream. What was written stays behind, and no commit will ever name it. */
  public void abandon() {
    output.closeQuietly();
  }

  private void writePages(RowBatch full, PageScratch scratch, boolean last) throws IOException {
    try {
      encode(full, scratch, last);
    } catch (IOException | RuntimeException e) {
      abandon();
      throw e;
    }
    size = output.position() + (group == null ? 0 : group.size());
    groupMemory = group == null ? 0 : group.memory();
  }

  private void encode(RowBatch full, PageScratch scratch, boolean last) throws IOException {
    if (full.rows() > 0) {
      if (group == null) {
        group = new RowGroup(writers.schema(), scratch);
      }
      group.add(full, scratch);
    }
    writers.recycle(full);
    if (group != null && (last || group.size() >= ROW_GROUP_BYTES)) {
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
      group.writeTo(file);
      group = null;
    }
  }
}
