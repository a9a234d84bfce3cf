package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.row.Entries;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.jspecify.annotations.Nullable;

/**
 * Puts one field's values together from the columns under it, by their definition and repetition
 * levels.
 */
sealed interface FieldReader
    permits LeafReader, FieldReader.Absent, FieldReader.Struct, FieldReader.Repeated {
  /** Returns the next value in Flink's internal form, and moves every leaf past it. */
  @Nullable Object read();

  List<LeafReader> leaves();

  /** A field that the file does not have. */
  record Absent() implements FieldReader {
    @Override
    public @Nullable Object read() {
      return null;
    }

    @Override
    public List<LeafReader> leaves() {
      return List.of();
    }
  }

  /**
   * A group of fields.
   *
   * @param fields those that are wanted and, if the file has none of them, one more that tells
   *     whether the group is null
   * @param present the definition level from which it is not null
   */
  record Struct(
      List<FieldReader> fields,
      int wanted,
      List<LeafReader> leaves,
      int present,
      Function<GenericRowData, Object> make)
      implements FieldReader {
    @Override
    public @Nullable Object read() {
      if (leaves.getFirst().definition() < present) {
        leaves.forEach(LeafReader::read);
        return null;
      }
      var row = new GenericRowData(wanted);
      for (int i = 0; i < fields.size(); i++) {
        Object value = fields.get(i).read();
        if (i < wanted) {
          row.setField(i, value);
        }
      }
      return make.apply(row);
    }
  }

  /**
   * An array, or with two parts a map.
   *
   * @param filled the definition level from which it has entries; one below that it is empty
   * @param continued the repetition level of each entry after the first
   */
  record Repeated(
      FieldReader first,
      @Nullable FieldReader second,
      List<LeafReader> leaves,
      int filled,
      int continued)
      implements FieldReader {
    @Override
    public @Nullable Object read() {
      LeafReader lead = leaves.getFirst();
      int definition = lead.definition();
      List<@Nullable Object> firsts = new ArrayList<>();
      List<@Nullable Object> seconds = new ArrayList<>();
      if (definition < filled) {
        leaves.forEach(LeafReader::read);
      } else {
        do {
          firsts.add(first.read());
          if (second != null) {
            seconds.add(second.read());
          }
        } while (lead.repetition() == continued);
      }
      if (definition < filled - 1) {
        return null;
      }
      var elements = new GenericArrayData(firsts.toArray());
      return second == null
          ? elements
          : new Entries(elements, new GenericArrayData(seconds.toArray()));
    }
  }
}
