package dev.flinkpipelines.internal.row;

import static java.util.stream.Collectors.toMap;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Fields;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.InstantiationUtil;

/**
 * The columns of an Avro schema. A union of several types is a struct of {@code member0}, {@code
 * member1} and so on.
 */
public final class AvroTypes {
  /** Which logical types there are depends on Avro's version. */
  private static final Map<String, Conversion<?>> CONVERSIONS =
      Stream.of(Conversions.class, TimeConversions.class)
          .flatMap(holder -> Stream.of(holder.getClasses()))
          .filter(Conversion.class::isAssignableFrom)
          .<Conversion<?>>map(type -> (Conversion<?>) InstantiationUtil.instantiate(type))
          .filter(conversion -> SingleTypes.of(conversion.getConvertedType()).isPresent())
          .collect(toMap(Conversion::getLogicalTypeName, conversion -> conversion));

  private final Set<String> enclosing = new HashSet<>();

  private AvroTypes() {}

  public static Schema schemaOf(TypeInformation<?> type) {
    return (Schema) Fields.read(type, "schema");
  }

  /**
   * Returns the type of a stream or field that {@link Avro#describes}.
   *
   * @throws PipelineException with a field that cannot be a column
   */
  public static LogicalType of(TypeInformation<?> type, String path) {
    return new AvroTypes().of(schemaOf(type), path);
  }

  /** Returns what converts a schema's values, if it has a logical type. */
  public static Optional<Conversion<?>> conversionOf(Schema schema) {
    return Optional.ofNullable(schema.getLogicalType())
        .map(type -> CONVERSIONS.get(type.getName()));
  }

  /** Returns the types of a union, apart from null. */
  public static List<Schema> members(Schema union) {
    return union.getTypes().stream()
        .filter(member -> member.getType() != Schema.Type.NULL)
        .toList();
  }

  public static List<String> memberNames(int count) {
    return IntStream.range(0, count).mapToObj(i -> "member" + i).toList();
  }

  private LogicalType of(Schema schema, String path) {
    if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      if (decimal.getPrecision() > DecimalType.MAX_PRECISION) {
        throw refusal(path, "is a decimal of more than 38 digits");
      }
      return new DecimalType(decimal.getPrecision(), decimal.getScale());
    }
    Optional<Conversion<?>> conversion = conversionOf(schema);
    if (conversion.isPresent()) {
      return single(conversion.get().getConvertedType());
    }
    return switch (schema.getType()) {
      case RECORD -> record(schema, path);
      case UNION -> {
        List<LogicalType> members =
            members(schema).stream().map(member -> of(member, path)).toList();
        yield members.size() == 1
            ? members.getFirst()
            : struct(memberNames(members.size()), members);
      }
      case ARRAY -> new ArrayType(of(schema.getElementType(), path));
      case MAP -> new MapType(single(String.class), of(schema.getValueType(), path));
      case STRING, ENUM -> single(String.class);
      case BYTES, FIXED -> single(byte[].class);
      case INT -> single(Integer.class);
      case LONG -> single(Long.class);
      case FLOAT -> single(Float.class);
      case DOUBLE -> single(Double.class);
      case BOOLEAN -> single(Boolean.class);
      case NULL -> throw refusal(path, "has Avro's type null, which no table can hold");
    };
  }

  private LogicalType record(Schema schema, String path) {
    if (!enclosing.add(schema.getFullName())) {
      throw refusal(
          path, "makes " + schema.getFullName() + " contain itself, which no table can hold");
    }
    List<Schema.Field> fields = schema.getFields();
    List<LogicalType> types =
        fields.stream()
            .map(field -> of(field.schema(), ColumnTypes.child(path, field.name())))
            .toList();
    enclosing.remove(schema.getFullName());
    return struct(fields.stream().map(Schema.Field::name).toList(), types);
  }

  private static LogicalType struct(List<String> names, List<LogicalType> types) {
    return RowType.of(types.toArray(LogicalType[]::new), names.toArray(String[]::new));
  }

  private static LogicalType single(Class<?> type) {
    return SingleTypes.of(type).orElseThrow();
  }

  private static PipelineException refusal(String path, String problem) {
    return new PipelineException("column '" + path + "' " + problem + ".");
  }
}
