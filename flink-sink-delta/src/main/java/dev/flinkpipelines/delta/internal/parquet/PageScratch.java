package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.row.ByteSink;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** The working memory and the compressor of one thread that encodes pages. */
final class PageScratch implements AutoCloseable {
  private final CodecFactory codecs = new CodecFactory(new PlainParquetConfiguration(), 64 * 1024);
  private final CompressionCodecFactory.BytesInputCompressor compressor;
  private int[] ints = new int[0];

  final ByteSink page = new ByteSink();

  PageScratch(CompressionCodecName codec) {
    compressor =
        codec == CompressionCodecName.SNAPPY ? new SnappyPages() : codecs.getCompressor(codec);
  }

  /** Returns an array with room for the count and for {@link HybridEncoder}'s padding. */
  int[] ints(int count) {
    if (ints.length < count + Long.BYTES) {
      ints = new int[count + Long.BYTES];
    }
    return ints;
  }

  CompressionCodecFactory.BytesInputCompressor compressor() {
    return compressor;
  }

  @Override
  public void close() {

    codecs.release();
  }
}
