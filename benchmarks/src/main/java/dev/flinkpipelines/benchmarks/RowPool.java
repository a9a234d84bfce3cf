package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.internal.row.ByteSink;
import java.util.List;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;

/**
 * Rows laid end to end in Flink's binary form. A pool of objects would be scattered over the heap,
 * and a run would mostly measure the cache misses of its source.
 */
final class RowPool {
  private final int arity;
  private final MemorySegment[] bytes;
  private final int[] offsets;

  RowPool(RowType type, List<RowData> rows) {
    var serializer = new RowDataSerializer(type);
    var all = new ByteSink();
    arity = type.getFieldCount();
    offsets = new int[rows.size() + 1];
    for (int i = 0; i < rows.size(); i++) {
      BinaryRowData row = serializer.toBinaryRow(rows.get(i));
      all.write(
          BinarySegmentUtils.copyToBytes(row.getSegments(), row.getOffset(), row.getSizeInBytes()));
      offsets[i + 1] = all.size();
    }
    bytes = new MemorySegment[] {MemorySegmentFactory.wrap(all.array())};
  }

  int size() {
    return offsets.length - 1;
  }

  int bytesPerRow() {
    return offsets[size()] / size();
  }

  /** Returns a row, cycling through the pool. */
  RowData get(long index) {
    int i = (int) (index % size());
    var row = new BinaryRowData(arity);
    row.pointTo(bytes, offsets[i], offsets[i + 1] - offsets[i]);
    return row;
  }
}
