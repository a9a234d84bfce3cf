package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.HeapRows;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Hands a struct's fields to their sinks, with no row in between. It reads records, POJOs, tuples,
 * Avro's records, {@link Row} and {@link RowData}. One thread uses it.
 */
public final class RowAccessor {
  private final ValueAccessor struct;
  private final List<String> names;
  private final Set<String> known;
  private final int[] positions;
  private final ValueAccessor[] columns;
  private final Map<Class<?>, Reader> readers = new HashMap<>();
  private @Nullable Class<?> lastClass;
  private @Nullable Reader lastReader;

  /** Reads the structs of one class. */
  interface Reader {
    void copy(Object struct, ValueSink[] sinks);
  }

  /** Prepares to read the fields at some positions, in that order. No other is looked at. */
  public RowAccessor(ValueAccessor struct, int[] positions) {
    var type = (RowType) struct.type();
    this.struct = struct;
    this.names = type.getFieldNames();
    this.known = Set.copyOf(names);
    this.positions = positions;
    this.columns =
        IntStream.of(positions)
            .mapToObj(i ->
                new ValueAccessor(
                    type.getTypeAt(i), ColumnTypes.child(struct.path(), names.get(i))))
            .toArray(ValueAccessor[]::new);
  }

  /** Returns the columns that are read. {@link #copy} takes a sink for each. */
  public List<ValueAccessor> columns() {
    return List.of(columns);
  }

  /**
   * Hands over one struct.
   *
   * @throws PipelineException if a value does not fit its column. Earlier ones have been handed
   *     over.
   */
  public void copy(Object value, ValueSink[] sinks) {
    if (value instanceof RowData row) {
      copyRowData(row, sinks);
    } else if (value instanceof Row row) {
      copyRow(row, sinks);
    } else {
      if (lastReader == null || value.getClass() != lastClass) {
        lastReader = readers.computeIfAbsent(value.getClass(), _ -> readerOf(value));
        lastClass = value.getClass();
      }
      lastReader.copy(value, sinks);
    }
  }

  private void copyRowData(RowData row, ValueSink[] sinks) {
    byte[] array = HeapRows.arrayOf(row);
    if (array == null) {
      for (int i = 0; i < columns.length; i++) {
        columns[i].copy(row, positions[i], sinks[i]);
      }
      return;
    }
    int start = HeapRows.startOf(row);
    int firstWord = HeapRows.wordOffset(row.getArity(), 0);
    for (int i = 0; i < columns.length; i++) {
      int position = positions[i];
      if (HeapRows.isNull(array, start, position)) {
        sinks[i].putNull();
      } else if (!columns[i].tryCopy(array, start, firstWord + Long.BYTES * position, sinks[i])) {
        columns[i].copy(row, position, sinks[i]);
      }
    }
  }

  private void copyRow(Row row, ValueSink[] sinks) {
    Set<String> named = row.getFieldNames(false);
    if (named == null ? row.getArity() != names.size() : !known.containsAll(named)) {
      throw new PipelineException(
          "a Row has %s fields, but its declared type is %s."
              .formatted(named == null ? row.getArity() : "the " + named, struct.type()));
    }
    for (int i = 0; i < columns.length; i++) {
      columns[i].copy(
          named == null ? row.getField(positions[i]) : row.getField(names.get(positions[i])),
          sinks[i]);
    }
  }

  private Reader readerOf(Object value) {
    if (Avro.isGenericRecord(value.getClass())) {
      var avro = new AvroFields(names, struct.path());
      return (record, sinks) -> copyRow(avro.read(record), sinks);
    }
    Map<String, Field> declared = new HashMap<>();
    ObjectFields.all(value.getClass())
        .forEach(field -> declared.putIfAbsent(field.getName(), field));
    List<Field> fields = new ArrayList<>();
    for (int position : positions) {
      Field field = declared.get(names.get(position));
      if (field == null || !field.trySetAccessible()) {
        throw struct.mismatch(value);
      }
      fields.add(field);
    }
    return new ObjectReader(value.getClass(), fields, columns);
  }
}
