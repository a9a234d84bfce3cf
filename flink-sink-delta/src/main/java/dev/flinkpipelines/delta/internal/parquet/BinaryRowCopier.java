package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.flink.HeapRows;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;

/**
 * Copies the rows that SQL and shuffles deliver. Integers and strings are stored as such a row
 * holds them, so each kind gets a loop of its own. All other fields go through their writers.
 */
final class BinaryRowCopier {
  private final Slot[] integers;
  private final Slot[] strings;
  private final FieldWriter[] others;
  private final int[] otherPositions;

  /** A field that is copied as it is. An integer leaves some high bits of its word unused. */
  private record Slot(
      LeafWriter writer, ColumnBuffer column, int position, int wordOffset, int unusedBits) {}

  BinaryRowCopier(FieldWriter.StructWriter root) {
    List<Slot> integers = new ArrayList<>();
    List<Slot> strings = new ArrayList<>();
    List<Integer> others = new ArrayList<>();
    for (int i = 0; i < root.fields.length; i++) {
      int position = root.positions[i];
      if (position != Shape.Field.ABSENT
          && root.fields[i] instanceof LeafWriter leaf
          && (leaf.integerBits() > 0 || leaf.isVerbatimString())) {
        int offset = HeapRows.wordOffset(root.arity, position);
        (leaf.isVerbatimString() ? strings : integers)
            .add(new Slot(leaf, leaf.column, position, offset, Long.SIZE - leaf.integerBits()));
      } else {
        others.add(i);
      }
    }
    this.integers = integers.toArray(Slot[]::new);
    this.strings = strings.toArray(Slot[]::new);
    this.others = others.stream().map(i -> root.fields[i]).toArray(FieldWriter[]::new);
    this.otherPositions = others.stream().mapToInt(i -> root.positions[i]).toArray();
  }

  /** Copies a row, or returns false if it is not a binary row on the heap. */
  boolean tryCopy(RowData row) {
    byte[] array = HeapRows.arrayOf(row);
    if (array == null) {
      return false;
    }
    int start = HeapRows.startOf(row);
    for (Slot slot : integers) {
      if (HeapRows.isNull(array, start, slot.position)) {
        slot.writer.writeNull(0);
      } else {
        long word = HeapRows.word(array, start, slot.wordOffset);
        slot.column.addNumber((word << slot.unusedBits) >> slot.unusedBits);
      }
    }
    for (Slot slot : strings) {
      if (HeapRows.isNull(array, start, slot.position)) {
        slot.writer.writeNull(0);
      } else {
        long word = HeapRows.word(array, start, slot.wordOffset);
        slot.column.addBinary(
            array,
            start + HeapRows.stringOffset(word, slot.wordOffset),
            HeapRows.stringLength(word));
      }
    }
    for (int i = 0; i < others.length; i++) {
      others[i].write(row, otherPositions[i], 0);
    }
    return true;
  }
}
