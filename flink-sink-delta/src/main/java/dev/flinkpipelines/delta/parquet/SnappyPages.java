package dev.flinkpipelines.delta.parquet;

import dev.flinkpipelines.row.ByteSink;
import java.io.IOException;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.xerial.snappy.Snappy;

/** Compresses pages from array to array. Parquet's own codec copies each of them four times. */
final class SnappyPages implements CompressionCodecFactory.BytesInputCompressor {
  private final ByteSink plain = new ByteSink();
  private final ByteSink compressed = new ByteSink();

  /** Returns bytes that are valid until the next call. */
  @Override
  public BytesInput compress(BytesInput page) throws IOException {
    plain.clear();
    page.writeAllTo(plain);
    compressed.clear();
    compressed.reserve(Snappy.maxCompressedLength(plain.size()));
    int size = Snappy.compress(plain.array(), 0, plain.size(), compressed.array(), 0);
    return BytesInput.from(compressed.array(), 0, size);
  }

  @Override
  public CompressionCodecName getCodecName() {
    return CompressionCodecName.SNAPPY;
  }

  @Override
  public void release() {}
}
