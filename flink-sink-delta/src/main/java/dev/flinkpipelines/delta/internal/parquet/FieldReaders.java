package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Variants;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** Finds wanted fields in one file's schema, and builds their readers. */
record FieldReaders(MessageType file, FileCalendar calendar, boolean decodesText) {
  private static final LogicalType BYTES = new VarBinaryType(VarBinaryType.MAX_LENGTH);

  /** A field of the file, with the names that lead to it. */
  @SuppressWarnings("ArrayRecordComponent") // parquet-java takes paths as arrays.
  private record Place(Type type, String[] path) {
    Place child(Type child) {
      String[] longer = Arrays.copyOf(path, path.length + 1);
      longer[path.length] = child.getName();
      return new Place(child, longer);
    }

    Place child(int position) {
      return child(type.asGroupType().getType(position));
    }

    int width() {
      return type.isPrimitive() ? 0 : type.asGroupType().getFieldCount();
    }

    boolean repeats() {
      return type.isRepetition(Type.Repetition.REPEATED);
    }
  }

  FieldReader column(WantedField wanted) {
    return find(wanted, new Place(file, new String[0]));
  }

  private FieldReader find(WantedField wanted, Place group) {
    List<Type> fields = group.type().asGroupType().getFields();
    Optional<Type> found =
        wanted.id().isPresent() && fields.stream().anyMatch(field -> field.getId() != null)
            ? fields.stream()
                .filter(field ->
                    field.getId() != null && field.getId().intValue() == wanted.id().getAsInt())
                .findFirst()
            : fields.stream()
                .filter(field -> field.getName().equalsIgnoreCase(wanted.name()))
                .min(Comparator.comparing(field -> !field.getName().equals(wanted.name())));
    return found.map(field -> field(wanted, group.child(field))).orElseGet(FieldReader.Absent::new);
  }

  /** A field that repeats by itself is a list in Parquet's oldest form. */
  private FieldReader field(WantedField wanted, Place place) {
    if (!place.repeats()) {
      return value(wanted, place);
    } else if (!wanted.type().is(LogicalTypeRoot.ARRAY)) {
      throw StoredValues.mismatch(wanted, place.type());
    }
    return repeated(place, value(wanted.children().getFirst(), place), null);
  }

  private FieldReader value(WantedField wanted, Place place) {
    LogicalTypeRoot kind = wanted.type().getTypeRoot();
    boolean isCollection = place.width() == 1 && place.child(0).repeats();
    if (place.type().isPrimitive()) {
      return new LeafReader(
          file.getColumnDescription(place.path()),
          new StoredValues(place.type().asPrimitiveType(), wanted, calendar, decodesText));
    } else if (kind == LogicalTypeRoot.ROW) {
      return struct(wanted.children(), place, row -> row);
    } else if (kind == LogicalTypeRoot.VARIANT) {
      return variant(wanted, place);
    } else if (kind == LogicalTypeRoot.ARRAY && isCollection) {
      Place entry = place.child(0);
      WantedField element = wanted.children().getFirst();
      return repeated(
          entry,
          isElement(entry, place) ? value(element, entry) : field(element, entry.child(0)),
          null);
    } else if (kind == LogicalTypeRoot.MAP && isCollection && place.child(0).width() == 2) {
      Place entry = place.child(0);
      return repeated(
          entry,
          field(wanted.children().getFirst(), entry.child(0)),
          field(wanted.children().getLast(), entry.child(1)));
    }
    throw StoredValues.mismatch(wanted, place.type());
  }

  /**
   * These are Parquet's signs of an older list, whose repeated field is the element and does not
   * wrap it.
   */
  private static boolean isElement(Place entry, Place list) {
    String name = entry.type().getName();
    return entry.width() != 1
        || entry.child(0).repeats()
        || name.equals("array")
        || name.equals(list.type().getName() + "_tuple");
  }

  private FieldReader repeated(Place entry, FieldReader first, @Nullable FieldReader second) {
    return new FieldReader.Repeated(
        first,
        second,
        leavesOf(Stream.concat(Stream.of(first), Stream.ofNullable(second)).toList()),
        file.getMaxDefinitionLevel(entry.path()),
        file.getMaxRepetitionLevel(entry.path()));
  }

  private FieldReader struct(
      List<WantedField> wanted, Place group, Function<GenericRowData, Object> make) {
    List<FieldReader> fields =
        new ArrayList<>(wanted.stream().map(field -> find(field, group)).toList());
    if (leavesOf(fields).isEmpty()) {
      fields.add(anyValue(group.child(0)));
    }
    return new FieldReader.Struct(
        fields, wanted.size(), leavesOf(fields), file.getMaxDefinitionLevel(group.path()), make);
  }

  /** Reads the first column under a field, whatever it holds. */
  private FieldReader anyValue(Place place) {
    FieldReader value =
        place.type().isPrimitive()
            ? new LeafReader(file.getColumnDescription(place.path()), null)
            : anyValue(place.child(0));
    return place.repeats() ? repeated(place, value, null) : value;
  }

  private FieldReader variant(WantedField wanted, Place group) {
    if (group.type().asGroupType().containsField("typed_value")) {
      throw new PipelineException(
          "column '"
              + wanted.path()
              + "' is a shredded variant, which cannot be read. Leave it out of the type.");
    }
    return struct(
        Stream.of("value", "metadata")
            .map(
                part -> new WantedField(part, OptionalInt.empty(), wanted.path(), BYTES, List.of()))
            .toList(),
        group,
        parts -> Variants.of(parts.getBinary(0), parts.getBinary(1)));
  }

  static List<LeafReader> leavesOf(List<FieldReader> fields) {
    return fields.stream().flatMap(field -> field.leaves().stream()).toList();
  }
}
