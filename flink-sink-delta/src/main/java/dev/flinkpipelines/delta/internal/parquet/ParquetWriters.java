package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.runtime.Offload;
import dev.flinkpipelines.internal.runtime.Workers;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;

/**
 * Opens Parquet files of one shape. The caller's thread copies rows into batches, a helper thread
 * encodes the full ones meanwhile, and others write them. One thread uses it.
 */
public final class ParquetWriters implements AutoCloseable {
  private static final int MAX_SPARE_BATCHES = 2;

  private final Shape.Struct shape;
  private final MessageType schema;
  private final LongSupplier batchBytes;
  private final PageScratch helperScratch;

  private final Offload helper = new Offload("parquet-encoder", Workers.ENCODING);
  private final WriteLanes lanes;
  private final BlockingQueue<RowBatch> spares = new ArrayBlockingQueue<>(MAX_SPARE_BATCHES);
  private long filesOpened;

  /** Creates the file, at the moment that there is something to write. */
  public interface Destination {
    OutputStream create() throws IOException;
  }

  /** Work that needs a thread's scratch memory. */
  interface Encoding {
    void run(PageScratch scratch) throws IOException;
  }

  /** Prepares to write. A few batches of up to {@code batchBytes} each are kept between files. */
  public ParquetWriters(Shape.Struct shape, CompressionCodecName codec, LongSupplier batchBytes) {
    this.batchBytes = batchBytes;
    this.shape = shape;
    this.schema = FileSchema.of(shape);
    this.helperScratch = new PageScratch(codec);
    this.lanes = new WriteLanes(batchBytes);
  }

  /** Returns what copies a row as a file would, failures and all, and then forgets it. */
  public static Consumer<Object> rowCheck(Shape.Struct shape) {
    var batch = new RowBatch(shape, () -> Long.MAX_VALUE);
    return row -> {
      batch.clear();
      batch.add(row);
    };
  }

  public ParquetFile open(Destination destination) {
    return new ParquetFile(this, filesOpened++, destination);
  }

  /** Waits until all work that files have handed over is done. */
  public void await() throws IOException {
    helper.await();
    lanes.await();
  }

  WriteLanes lanes() {
    return lanes;
  }

  MessageType schema() {
    return schema;
  }

  void encode(Encoding work) throws IOException {
    helper.start(() -> work.run(helperScratch));
  }

  RowBatch takeBatch() {
    RowBatch batch =
        Objects.requireNonNullElseGet(spares.poll(), () -> new RowBatch(shape, batchBytes));
    batch.grew();
    return batch;
  }

  /** Keeps a few batches, so that their buffers need not grow anew. */
  void recycle(RowBatch batch) {
    batch.clear();
    // One that grew while there were fewer writers is now too large.
    if (batch.memory() / 4 <= batchBytes.getAsLong()) {
      spares.offer(batch);
    }
  }

  @Override
  public void close() {
    helper.close();
    lanes.close();
    helperScratch.close();
  }
}
