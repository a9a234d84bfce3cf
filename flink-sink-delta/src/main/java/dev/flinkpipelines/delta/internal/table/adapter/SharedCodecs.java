package dev.flinkpipelines.delta.internal.table.adapter;

import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * Parquet keeps its codecs for the life of the JVM, each tied to the class loader of the thread
 * that first asked for it. If that is a job's, later jobs fail once Flink has closed it.
 */
public final class SharedCodecs extends CodecFactory {
  private SharedCodecs(Configuration settings) {
    super(settings, 0);
  }

  /** Asks first, with a class loader that lives as long as the codecs do. */
  public static void create() {
    var settings = new Configuration(false);
    settings.setClassLoader(CodecFactory.class.getClassLoader());
    List.of(
            CompressionCodecName.SNAPPY,
            CompressionCodecName.ZSTD,
            CompressionCodecName.GZIP,
            CompressionCodecName.LZ4_RAW)
        .forEach(new SharedCodecs(settings)::getCodec);
  }
}
