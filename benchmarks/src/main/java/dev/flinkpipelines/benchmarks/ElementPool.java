package dev.flinkpipelines.benchmarks;
import java.util.List;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;

import org.apache.flink.table.data.binary.BinaryRowData;

/** A cell's elements, made before any clock starts. They lie in the heap in the order in which they are read. */
final class ElementPool {
  private final Object[] elements;
  private final int bytesPerRow;

  ElementPool(Dataset data, Elements form) {
    var serializer = new RowDataSerializer(data.type());
    List<BinaryRowData> rows = data.rows().get().stream().map(row -> serializer.toBinaryRow(row).copy()).toList();
    bytesPerRow = (int) rows.stream().mapToInt(BinaryRowData::getSizeInBytes).average().orElseThrow();
    elements = rows.stream().map(row -> form.convert(row.copy())).toArray();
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
