package dev.flinkpipelines.internal.element;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.ColumnTypes;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.KeyColumns;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Makes a stream's elements from a table's rows. */
public final class ElementMaker<T> {
  private final Bound root;

  /** What to read for a slot, and how to convert it. */
  private record Bound(
      LogicalType read, UnaryOperator<Object> present, Supplier<@Nullable Object> absent) {
    static final Supplier<@Nullable Object> NULL = () -> null;

    Bound(LogicalType read, UnaryOperator<Object> present) {
      this(read, present, NULL);
    }

    @Nullable Object convert(@Nullable Object value) {
      return value == null ? absent.get() : present.apply(value);
    }

    boolean changesNothing() {
      return present.equals(SingleValues.SAME) && absent.equals(NULL);
    }
  }

  /**
   * Matches a type's fields to a table's columns. A type without fields reads the column {@code
   * value}.
   *
   * @throws PipelineException if a column is missing, or a field could not hold all its values
   */
  public ElementMaker(TypeInformation<T> type, RowType table) {
    if (type instanceof DataTypeQueryable declared) {
      // A Row's classes do not show how many digits its decimals were declared with.
      var _ = bind(Slots.of(declared.getDataType().getLogicalType()), table, "");
    }
    root = bind(rootOf(type), table, "");
  }

  /**
   * Checks what can be told without a table.
   *
   * @throws PipelineException if no table could be read as this type
   */
  public static List<String> fieldNames(TypeInformation<?> type) {
    return rootOf(type).names();
  }

  private static Slot.Struct rootOf(TypeInformation<?> type) {
    Slot slot = Slots.of(type);
    return slot instanceof Slot.Struct struct
        ? struct
        : new Slot.Struct(
            List.of("value"),
            List.of(new Slot.Required(slot, "Read it as a field of a record.")),
            values -> requireNonNull(values[0]),
            false);
  }

  /** Returns the columns to read, by the table's names, in the types as which they must be read. */
  public RowType columns() {
    return (RowType) root.read();
  }

  /** Converts a row of those columns, which it may keep. Only rows can hold the kind. */
  @SuppressWarnings("unchecked") // The slots were derived from T.
  public T make(GenericRowData row, RowKind kind) {
    Object element = root.present().apply(row);
    if (kind != RowKind.INSERT && element instanceof RowData data) {
      data.setRowKind(kind);
    } else if (kind != RowKind.INSERT && element instanceof Row fields) {
      fields.setKind(kind);
    }
    return (T) element;
  }

  private static Bound bind(Slot slot, LogicalType column, String path) {
    return switch (slot) {
      case Slot.Required(Slot content, String remedy) -> {
        Bound bound = bind(content, column, path);
        yield new Bound(
            bound.read(),
            bound.present(),
            () -> {
              throw new PipelineException(
                  "column '" + path + "' is null in a row, and its field cannot be. " + remedy);
            });
      }
      case Slot.Converted(Slot content, UnaryOperator<Object> convert, String target) -> {
        Bound bound = bind(content, column, path);
        yield new Bound(
            bound.read(),
            value -> {
              Object read = bound.present().apply(value);
              try {
                return convert.apply(read);
              } catch (RuntimeException _) {
                throw new PipelineException(
                    "a value of column '" + path + "' does not fit " + target + ".");
              }
            });
      }
      case Slot.Maybe(Slot content) -> {
        Bound bound = bind(content, column, path);
        yield new Bound(
            bound.read(), value -> Optional.of(bound.present().apply(value)), Optional::empty);
      }
      case Slot.Single(Class<?> type) -> {
        LogicalType read =
            held(SingleValues.typeFor(type, column), column, type.getSimpleName(), path);
        yield new Bound(read, SingleValues.toJava(type, read, path));
      }
      case Slot.Internal(LogicalType type) ->
          new Bound(
              held(type, column, type.asSummaryString(), path), SingleValues.toInternal(type));
      case Slot.Sequence sequence when column instanceof ArrayType array -> {
        Bound element = bind(sequence.element(), array.getElementType(), path);
        yield new Bound(
            new ArrayType(element.read()),
            value -> sequence.make().apply(convert((ArrayData) value, element)));
      }
      case Slot.Mapping mapping when column instanceof MapType map -> map(mapping, map, path);
      case Slot.Struct struct when column instanceof RowType row -> struct(struct, row, path);
      case Slot.Sequence _ -> throw mismatch(column, "a list", path);
      case Slot.Mapping _ -> throw mismatch(column, "a map", path);
      case Slot.Struct _ -> throw mismatch(column, "a struct", path);
    };
  }

  private static LogicalType held(LogicalType type, LogicalType column, String name, String path) {
    if (!SingleValues.holds(type, column)) {
      throw mismatch(column, name, path);
    }
    return type;
  }

  private static @Nullable Object[] convert(ArrayData array, Bound element) {
    @Nullable Object[] stored = ((GenericArrayData) array).toObjectArray();
    @Nullable Object[] values = new Object[stored.length];
    Arrays.setAll(values, i -> element.convert(stored[i]));
    return values;
  }

  private static Bound map(Slot.Mapping mapping, MapType column, String path) {
    Bound key = bind(mapping.key(), column.getKeyType(), path);
    Bound value = bind(mapping.value(), column.getValueType(), path);
    return new Bound(
        new MapType(key.read(), value.read()),
        stored -> {
          @Nullable Object[] keys = convert(((MapData) stored).keyArray(), key);
          @Nullable Object[] values = convert(((MapData) stored).valueArray(), value);
          Map<@Nullable Object, @Nullable Object> entries =
              LinkedHashMap.newLinkedHashMap(keys.length);
          for (int i = 0; i < keys.length; i++) {
            entries.put(keys[i], values[i]);
          }
          return mapping.make().apply(entries);
        });
  }

  private static Bound struct(Slot.Struct struct, RowType table, String path) {
    var fields = new Bound[struct.names().size()];
    Map<String, RowType.RowField> read = new LinkedHashMap<>();
    for (int i = 0; i < fields.length; i++) {
      String name = struct.names().get(i);
      int position = KeyColumns.indexOf(table, name);
      if (position < 0) {
        throw new PipelineException(
            "it has no column '%s'.%s If the column was dropped or renamed, change the type that reads it."
                .formatted(
                    ColumnTypes.child(path, name), Names.suggest(name, table.getFieldNames())));
      }
      String column = table.getFieldNames().get(position);
      fields[i] =
          bind(struct.fields().get(i), table.getTypeAt(position), ColumnTypes.child(path, column));
      if (read.put(column, new RowType.RowField(column, fields[i].read())) != null) {
        throw new PipelineException(
            "two fields read the column '" + ColumnTypes.child(path, column) + "'. Remove one.");
      }
    }
    var type = new RowType(List.copyOf(read.values()));
    if (struct.isRowData() && Stream.of(fields).allMatch(Bound::changesNothing)) {
      return new Bound(type, SingleValues.SAME);
    }
    return new Bound(
        type,
        row -> {
          @Nullable Object[] values = new Object[fields.length];
          for (int i = 0; i < values.length; i++) {
            values[i] = fields[i].convert(((GenericRowData) row).getField(i));
          }
          return struct.make().apply(values);
        });
  }

  private static PipelineException mismatch(LogicalType column, String field, String path) {
    return new PipelineException(
        "column '%s' is %s, which cannot be read as %s. Give its field a type that holds it or, if the type was taken from the table, submit the job again."
            .formatted(path, column.asSummaryString(), field));
  }
}
