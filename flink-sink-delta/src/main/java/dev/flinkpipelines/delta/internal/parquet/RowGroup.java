package dev.flinkpipelines.delta.internal.parquet;

import java.io.IOException;
import java.util.List;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.PageWriter;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.schema.MessageType;

/** The compressed pages of one row group, in memory until it is written. */
final class RowGroup {
  /** Bounds in the footer and the page index are cut to this many bytes, and rounded outwards. */
  static final int BOUND_BYTES = 64;

  private final ColumnChunkPageWriteStore store;
  private final List<PageWriter> pages;
  private final List<ChunkEncoder> encoders;
  private long rows;

  RowGroup(MessageType schema, PageScratch scratch) {
    store =
        new ColumnChunkPageWriteStore(
            scratch.compressor(),
            schema,
            HeapByteBufferAllocator.getInstance(),
            BOUND_BYTES,
            /* pageWriteChecksumEnabled= */ true);
    List<ColumnDescriptor> columns = schema.getColumns();
    pages = columns.stream().map(store::getPageWriter).toList();
    encoders = columns.stream().map(ChunkEncoder::of).toList();
  }

  void add(RowBatch batch, PageScratch scratch) throws IOException {
    for (int i = 0; i < encoders.size(); i++) {
      encoders.get(i).writePage(batch.columns().get(i), batch.rows(), scratch, pages.get(i));
    }
    rows += batch.rows();
  }

  long size() {
    return pages.stream().mapToLong(PageWriter::getMemSize).sum()
        + encoders.stream().mapToLong(ChunkEncoder::dictionaryBytes).sum();
  }

  long memory() {
    return pages.stream().mapToLong(PageWriter::getMemSize).sum()
        + encoders.stream().mapToLong(ChunkEncoder::memory).sum();
  }

  /** Adds the dictionaries. This is the last use of the encoding thread's compressor. */
  void seal() throws IOException {
    for (int i = 0; i < encoders.size(); i++) {
      encoders.get(i).finish(pages.get(i));
    }
  }

  void writeTo(ParquetFileWriter file) throws IOException {
    file.startBlock(rows);
    store.flushToFileWriter(file);
    file.endBlock();
    store.close();
  }
}
