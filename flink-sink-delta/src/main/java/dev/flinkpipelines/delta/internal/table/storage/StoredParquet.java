package dev.flinkpipelines.delta.internal.table.storage;

import dev.flinkpipelines.delta.internal.table.adapter.SharedCodecs;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.conf.HadoopParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;

/** Opens a store's file with parquet-java. */
public final class StoredParquet {
  static {
    SharedCodecs.create();
  }

  private StoredParquet() {}

  public static ParquetMetadata footer(TableStore store, String path, long size)
      throws IOException {
    try (ParquetFileReader file = open(store, path, size)) {
      return file.getFooter();
    }
  }

  public static ParquetFileReader open(TableStore store, String path, long size)
      throws IOException {
    return ParquetFileReader.open(
        new InputFile() {
          @Override
          public long getLength() {
            return size;
          }

          @Override
          public String toString() {
            return path;
          }

          @Override
          public SeekableInputStream newStream() throws IOException {
            var in = store.read(path, size).newStream();
            return new DelegatingSeekableInputStream(in) {
              @Override
              public long getPos() throws IOException {
                return in.getPos();
              }

              @Override
              public void seek(long position) throws IOException {
                in.seek(position);
              }
            };
          }
        },
        ParquetReadOptions.builder(new HadoopParquetConfiguration(new Configuration(false)))
            .usePageChecksumVerification(true)
            .build());
  }
}
