package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.failure.PipelineException;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.flink.table.data.RowData;

/** Rows held as columns: what becomes one page of each. */
final class RowBatch {
  private static final int MAX_ROWS = 16 * 1024;
  private static final long MAX_COLUMN_BYTES = 1 << 20;

  private final FieldWriter.StructWriter root;

  private final List<ColumnBuffer> columns;
  private final int arity;
  private final LongSupplier maxBytes;
  private int rows;
  private int rowLimit = MAX_ROWS;
  private boolean grew = true;
  private long memory;

  RowBatch(Shape.Struct shape, LongSupplier maxBytes) {
    this.maxBytes = maxBytes;
    root =
        new FieldWriter.StructWriter(
            new Shape.Field("", null, true, "", 0, shape), shape, null, 0, 0, this);
    columns = root.leaves.stream().map(leaf -> leaf.column).toList();
    arity = shape.source().getFieldCount();
  }

  /**
   * Adds a row. If that throws, the batch is unusable until it is cleared.
   *
   * @return whether the batch is full or its memory has grown, which is rare
   */
  boolean add(Object struct) {
    if (struct instanceof RowData row && row.getArity() != arity) {
      throw new PipelineException(
          "a row has %d fields, but its declared type has %d.".formatted(row.getArity(), arity));
    }
    root.putObject(struct);
    return ++rows >= rowLimit || grew;
  }

  /** Called by a buffer that has outgrown what it last announced. */
  void grew() {
    grew = true;
  }

  boolean isFull() {
    if (grew) {
      grew = false;
      memory = 0;
      for (ColumnBuffer column : columns()) {
        memory += column.memory();
      }
      if (fill() > 1) {
        rowLimit = rows;
      }
    }
    return rows >= rowLimit;
  }

  /** Returns the content as a share of what a batch should hold. */
  private double fill() {
    long total = 0;
    long largest = 0;
    for (ColumnBuffer column : columns()) {
      total += column.contentBytes();
      largest = Math.max(largest, column.contentBytes());
    }
    return Math.max((double) total / maxBytes.getAsLong(), (double) largest / MAX_COLUMN_BYTES);
  }

  /** Returns the memory in use as of the last {@link #isFull}. */
  long memory() {
    return memory;
  }

  int rows() {
    return rows;
  }

  List<ColumnBuffer> columns() {
    return columns;
  }

  void clear() {
    // The limit came down to fit large rows. Let it back up if the rows have become small again.
    if (fill() < 0.5) {
      rowLimit = Math.min(MAX_ROWS, rowLimit * 2);
    }
    columns().forEach(ColumnBuffer::clear);
    rows = 0;
  }
}
