package dev.flinkpipelines.internal.element;

import static org.apache.flink.util.Preconditions.checkArgument;

import dev.flinkpipelines.internal.row.AvroTypes;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.types.logical.DecimalType;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Slot}s of Avro's generic records. Logical types stay in their raw form, as Flink's
 * serializer needs them.
 */
final class AvroSlots {
  private AvroSlots() {}

  static Slot of(TypeInformation<?> type) {
    // This refuses a schema that contains itself.
    var _ = AvroTypes.of(type, "");
    return present(AvroTypes.schemaOf(type));
  }

  private static Slot of(Schema schema) {
    return schema.isNullable()
        ? present(schema)
        : new Slot.Required(present(schema), "Make it a union with null.");
  }

  private static Slot present(Schema schema) {
    Optional<Conversion<?>> conversion = AvroTypes.conversionOf(schema);
    if (conversion.isPresent()) {
      Conversion<?> logical = conversion.get();
      UnaryOperator<Object> raw =
          value -> Conversions.convertToRawType(value, schema, schema.getLogicalType(), logical);
      return schema.getLogicalType() instanceof LogicalTypes.Decimal decimal
          ? converted(
              new Slot.Internal(new DecimalType(decimal.getPrecision(), decimal.getScale())),
              value -> raw.apply(((DecimalData) value).toBigDecimal()))
          : converted(new Slot.Single(logical.getConvertedType()), raw);
    }
    return switch (schema.getType()) {
      case RECORD ->
          new Slot.Struct(
              schema.getFields().stream().map(Schema.Field::name).toList(),
              schema.getFields().stream().map(field -> of(field.schema())).toList(),
              values -> record(schema, values),
              false);
      case UNION -> union(AvroTypes.members(schema));
      case ARRAY ->
          new Slot.Sequence(
              of(schema.getElementType()),
              values -> new GenericData.Array<>(schema, Arrays.asList(values)));
      case MAP ->
          new Slot.Mapping(
              new Slot.Single(String.class), of(schema.getValueType()), entries -> entries);
      case ENUM ->
          converted(
              new Slot.Single(String.class),
              name -> {
                checkArgument(schema.hasEnumSymbol((String) name));
                return new GenericData.EnumSymbol(schema, name);
              });
      case FIXED ->
          converted(
              new Slot.Single(byte[].class),
              bytes -> {
                checkArgument(((byte[]) bytes).length == schema.getFixedSize());
                return new GenericData.Fixed(schema, (byte[]) bytes);
              });
      case BYTES ->
          converted(new Slot.Single(byte[].class), bytes -> ByteBuffer.wrap((byte[]) bytes));
      case STRING, NULL -> new Slot.Single(String.class);
      case INT -> new Slot.Single(Integer.class);
      case LONG -> new Slot.Single(Long.class);
      case FLOAT -> new Slot.Single(Float.class);
      case DOUBLE -> new Slot.Single(Double.class);
      case BOOLEAN -> new Slot.Single(Boolean.class);
    };
  }

  private static Slot union(List<Schema> members) {
    if (members.size() == 1) {
      return present(members.getFirst());
    }
    return converted(
        new Slot.Struct(
            AvroTypes.memberNames(members.size()),
            members.stream().map(AvroSlots::present).toList(),
            values -> Stream.of(values).filter(Objects::nonNull).toList(),
            false),
        values -> {
          checkArgument(((List<?>) values).size() == 1);
          return ((List<?>) values).getFirst();
        });
  }

  private static Object record(Schema schema, @Nullable Object[] values) {
    var record = new GenericData.Record(schema);
    for (int i = 0; i < values.length; i++) {
      record.put(i, values[i]);
    }
    return record;
  }

  private static Slot converted(Slot content, UnaryOperator<Object> convert) {
    return new Slot.Converted(content, convert, "its Avro schema");
  }
}
