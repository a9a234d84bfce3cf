package dev.flinkpipelines.delta.internal.parquet;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.data.GenericRowData;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;

/**
 * Reads some of a file's columns as rows, a batch at a time. It holds one row group's pages of
 * those columns.
 */
public final class ParquetRows implements Closeable {
  private static final int BATCH_ROWS = 256;
  private static final int BATCH_BYTES = 64 << 10;

  /** Chooses the row groups to read. */
  public interface Groups {
    Groups ALL = (_, _, _) -> true;

    /** Is asked with the offset of a group's middle byte, and the indexes of its rows. */
    boolean wants(long middle, long firstRow, long endRow);
  }

  /** Consecutive rows, which are the taker's to keep, and the first one's index in the file. */
  public record Batch(long first, List<GenericRowData> rows) {}

  private final ParquetFileReader file;
  private final Groups groups;
  private final List<FieldReader> columns = new ArrayList<>();
  private final int[] sameAs;
  private final List<LeafReader> leaves;
  private int group = -1;
  private long nextRow;
  private long endRow;
  private int batchRows;

  /**
   * Takes a file over.
   *
   * @param wanted a field of the rows stays null where this is empty, or the file lacks the column
   * @param decodesText whether strings will be used as Java's, and not as bytes
   */
  public ParquetRows(
      ParquetFileReader file,
      List<Optional<WantedField>> wanted,
      Groups groups,
      boolean decodesText) {
    this.file = file;
    this.groups = groups;
    this.sameAs = wanted.stream().mapToInt(wanted::indexOf).toArray();
    var readers =
        new FieldReaders(
            file.getFileMetaData().getSchema(),
            FileCalendar.of(file.getFileMetaData()),
            decodesText);
    for (int i = 0; i < sameAs.length; i++) {
      columns.add(
          sameAs[i] == i && wanted.get(i).isPresent()
              ? readers.column(wanted.get(i).get())
              : new FieldReader.Absent());
    }
    this.leaves = FieldReaders.leavesOf(columns);
    file.setRequestedSchema(leaves.stream().map(LeafReader::descriptor).toList());
  }

  /** Returns the next rows, or none at the end. */
  public Batch next() throws IOException {
    while (nextRow == endRow && group + 1 < file.getRowGroups().size()) {
      beginGroup();
    }
    var rows = new GenericRowData[(int) Math.min(batchRows, endRow - nextRow)];
    Arrays.setAll(rows, _ -> new GenericRowData(sameAs.length));
    for (int position = 0; position < sameAs.length; position++) {
      FieldReader column = columns.get(position);
      for (GenericRowData row : rows) {
        row.setField(
            position,
            sameAs[position] == position ? column.read() : row.getField(sameAs[position]));
      }
    }
    nextRow += rows.length;
    return new Batch(nextRow - rows.length, Arrays.asList(rows));
  }

  private void beginGroup() throws IOException {
    BlockMetaData block = file.getRowGroups().get(++group);
    endRow += block.getRowCount();
    if (nextRow == endRow
        || !groups.wants(block.getStartingPos() + block.getCompressedSize() / 2, nextRow, endRow)) {
      nextRow = endRow;
      return;
    }
    batchRows =
        Math.clamp(
            BATCH_BYTES * block.getRowCount() / Math.max(1, block.getTotalByteSize()),
            1,
            BATCH_ROWS);
    if (!leaves.isEmpty()) {
      PageReadStore pages = file.readRowGroup(group);
      leaves.forEach(leaf -> leaf.begin(pages));
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
