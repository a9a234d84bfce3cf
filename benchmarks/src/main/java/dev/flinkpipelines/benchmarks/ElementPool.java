package dev.flinkpipelines.benchmarks;

import java.util.List;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.jspecify.annotations.Nullable;

/**
 * A cell's elements, made before any clock starts. They lie in the heap in the order in which they
 * are read.
 */
final class ElementPool {
  /** Several cells in a row have the same data, which takes seconds to make. */
  private static @Nullable Dataset lastData;

  private static List<BinaryRowData> lastRows = List.of();

  private final Object[] elements;
  private final int bytesPerRow;

  ElementPool(Dataset data, Elements form) {
    List<BinaryRowData> rows = rowsOf(data);
    bytesPerRow =
        (int) rows.stream().mapToInt(BinaryRowData::getSizeInBytes).average().orElseThrow();
    elements = rows.stream().map(row -> form.convert(row.copy())).toArray();
  }

  private static List<BinaryRowData> rowsOf(Dataset data) {
    if (!data.equals(lastData)) {
      var serializer = new RowDataSerializer(data.type());
      lastRows = data.rows().get().stream().map(row -> serializer.toBinaryRow(row).copy()).toList();
      lastData = data;
    }
    return lastRows;
  }

  int size() {
    return elements.length;
  }

  /** Returns the mean size of an element in Flink's binary form. */
  int bytesPerRow() {
    return bytesPerRow;
  }

  /** Returns an element, cycling through the pool. */
  Object get(long index) {
    return elements[(int) (index % elements.length)];
  }
}
