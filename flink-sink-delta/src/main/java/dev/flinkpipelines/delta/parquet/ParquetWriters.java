package dev.flinkpipelines.delta.parquet;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Opens Parquet files of one shape, which share their working memory. One thread uses it. */
public final class ParquetWriters implements AutoCloseable {
  private final Shape.Struct shape;
  private final MessageType schema;
  private final PageScratch scratch;
  private @Nullable RowBatch spare;

  /** Creates the file, at the moment that there is something to write. */
  public interface Destination {
    OutputStream create() throws IOException;
  }

  public ParquetWriters(Shape.Struct shape, CompressionCodecName codec) {
    this.shape = shape;
    this.schema = FileSchema.of(shape);
    this.scratch = new PageScratch(codec);
  }

  public ParquetFile open(Destination destination) {
    return new ParquetFile(this, destination);
  }

  MessageType schema() {
    return schema;
  }

  PageScratch scratch() {
    return scratch;
  }

  RowBatch takeBatch() {
    RowBatch batch = spare == null ? new RowBatch(shape) : spare;
    spare = null;
    batch.grew();
    return batch;
  }

  /** Keeps one batch, so that a file at each checkpoint does not grow its buffers anew. */
  void recycle(RowBatch cleared) {
    spare = cleared;
  }

  @Override
  public void close() {
    scratch.close();
  }
}
