package dev.flinkpipelines.delta.internal.parquet;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.flink.util.IOUtils;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/** Presents a plain stream as the file that parquet-java writes to. */
final class StreamFile implements OutputFile {
  private final ParquetWriters.Destination destination;
  private @Nullable OutputStream stream;
  private long position;

  StreamFile(ParquetWriters.Destination destination) {
    this.destination = destination;
  }

  long position() {
    return position;
  }

  void closeQuietly() {
    IOUtils.closeQuietly(stream);
  }

  @Override
  public PositionOutputStream create(long blockSizeHint) throws IOException {
    OutputStream out = destination.create();
    stream = out;
    return new DelegatingPositionOutputStream(out) {
      @Override
      public long getPos() {
        return position;
      }

      @Override
      public void write(int value) throws IOException {
        out.write(value);
        position++;
      }

      @Override
      public void write(byte[] bytes) throws IOException {
        write(bytes, 0, bytes.length);
      }

      @Override
      public void write(byte[] bytes, int from, int count) throws IOException {
        out.write(bytes, from, count);
        position += count;
      }
    };
  }

  @Override
  public PositionOutputStream createOrOverwrite(long blockSizeHint) throws IOException {
    return create(blockSizeHint);
  }

  @Override
  public boolean supportsBlockSize() {
    return false;
  }

  @Override
  public long defaultBlockSize() {
    return 0;
  }
}
