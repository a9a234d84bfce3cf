package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.failure.PipelineException;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.IndexedRecord;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Reads the fields of Avro's generic records as plain Java values, by name and by each record's own
 * schema.
 */
final class AvroFields {
  private final List<String> names;
  private final String path;
  private @Nullable Schema schema;
  private List<Function<IndexedRecord, @Nullable Object>> readers = List.of();

  /** Leaves as it is what needs no conversion, or does not fit its schema. */
  private interface Reader {
    @Nullable Object read(@Nullable Object value);
  }

  AvroFields(List<String> names, String path) {
    this.names = names;
    this.path = path;
  }

  Row read(Object value) {
    var record = (IndexedRecord) value;
    if (!record.getSchema().equals(schema)) {
      adopt(record.getSchema());
    }
    var row = new Row(names.size());
    for (int i = 0; i < names.size(); i++) {
      try {
        row.setField(i, readers.get(i).apply(record));
      } catch (AvroRuntimeException | IllegalArgumentException | DateTimeException _) {
        throw new PipelineException(
            "a value of column '%s' does not fit its Avro schema."
                .formatted(ColumnTypes.child(path, names.get(i))));
      }
    }
    return row;
  }

  private void adopt(Schema next) {
    for (Schema.Field field : next.getFields()) {
      if (!names.contains(field.name())) {
        throw new PipelineException(
            "an Avro record has the field '%s', which the stream's declared schema lacks."
                .formatted(ColumnTypes.child(path, field.name())));
      }
    }
    readers = names.stream().map(name -> field(next.getField(name))).toList();
    schema = next;
  }

  private static Function<IndexedRecord, @Nullable Object> field(Schema.@Nullable Field field) {
    if (field == null) {
      return _ -> null;
    }
    Reader reader = reader(field.schema());
    return record -> reader.read(record.get(field.pos()));
  }

  private static Reader reader(Schema schema) {
    Conversion<?> conversion = AvroTypes.conversionOf(schema).orElse(null);
    if (conversion != null) {
      // A reader with conversions has already made the Java value.
      return value ->
          value == null || conversion.getConvertedType().isInstance(value)
              ? value
              : Conversions.convertToLogicalType(
                  value instanceof ByteBuffer bytes ? bytes.duplicate() : value,
                  schema,
                  schema.getLogicalType(),
                  conversion);
    }
    return switch (schema.getType()) {
      case UNION -> union(schema);
      case ARRAY -> {
        Reader element = reader(schema.getElementType());
        yield value ->
            value instanceof Collection<?> elements
                ? elements.stream().map(element::read).toList()
                : value;
      }
      case MAP -> {
        Reader entry = reader(schema.getValueType());
        yield value -> value instanceof Map<?, ?> map ? entries(map, entry) : value;
      }
      case BYTES -> value -> value instanceof ByteBuffer buffer ? remaining(buffer) : value;
      case FIXED -> value -> value instanceof GenericFixed fixed ? fixed.bytes() : value;
      default -> value -> value;
    };
  }

  private static Reader union(Schema union) {
    List<Schema> members = AvroTypes.members(union);
    List<Reader> readers = members.stream().map(AvroFields::reader).toList();
    if (members.size() == 1) {
      return readers.getFirst();
    }
    var model = new GenericData();
    members.forEach(
        member -> AvroTypes.conversionOf(member).ifPresent(model::addLogicalTypeConversion));
    return value -> {
      if (value == null) {
        return null;
      }
      int member = members.indexOf(union.getTypes().get(model.resolveUnion(union, value)));
      var row = new Row(members.size());
      row.setField(member, readers.get(member).read(value));
      return row;
    };
  }

  private static Map<Object, @Nullable Object> entries(Map<?, ?> map, Reader values) {
    Map<Object, @Nullable Object> entries = new LinkedHashMap<>();
    map.forEach((key, value) -> entries.put(key, values.read(value)));
    return entries;
  }

  private static byte[] remaining(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(buffer.position(), bytes);
    return bytes;
  }
}
