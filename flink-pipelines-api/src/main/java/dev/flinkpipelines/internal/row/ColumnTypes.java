package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.wording.Names;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.CompositeType;
import org.apache.flink.api.java.typeutils.ListTypeInfo;
import org.apache.flink.api.java.typeutils.MapTypeInfo;
import org.apache.flink.api.java.typeutils.ObjectArrayTypeInfo;
import org.apache.flink.api.java.typeutils.PojoTypeInfo;
import org.apache.flink.api.java.typeutils.SetTypeInfo;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.StructuredType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.VariantType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Derives column types from Flink's type information, and from the Java declarations wherever Flink
 * saw only an opaque class: {@code java.time} values, enums, sets and records that are not public.
 */
public final class ColumnTypes {
  public static final String IGNORED_IN_QUERY =
      "is ignored by its class, but Flink's Table API has made a column of it. Leave it out of the"
          + " query, or give the query as text.";
  private static final int MAX_DEPTH = 50;
  private static final LogicalType STRING = VarCharType.STRING_TYPE;

  private final List<String> problems = new ArrayList<>();
  private final Set<Class<?>> enclosing = new HashSet<>();

  private final boolean keepsIgnored;

  /** The properties that the field at hand hides in the objects that it holds. */
  private Set<String> hidden = Set.of();

  /** Whether structs are read by their fields' positions, so that none can be left out. */
  private boolean isPositional;

  private ColumnTypes(boolean keepsIgnored) {
    this.keepsIgnored = keepsIgnored;
  }

  public static LogicalType of(TypeInformation<?> elements) {
    return new ColumnTypes(false).derive(elements);
  }

  /** Returns the type with the ignored fields too, which Flink's serializers still keep. */
  public static LogicalType withIgnored(TypeInformation<?> elements) {
    return new ColumnTypes(true).derive(elements);
  }

  private LogicalType derive(TypeInformation<?> elements) {
    LogicalType type = fromInformation(elements, "");
    PipelineException.throwIfAny(problems);
    return type;
  }

  public static String child(String path, String name) {
    return path.isEmpty() ? name : path + "." + name;
  }

  private LogicalType fromInformation(TypeInformation<?> information, String path) {
    return switch (information) {
      case DataTypeQueryable table -> {
        isPositional = RowData.class.isAssignableFrom(information.getTypeClass());
        yield normalize(table.getDataType().getLogicalType(), path);
      }
      case PojoTypeInfo<?> pojo -> fromFields(pojo.getTypeClass(), pojo, path);
      case CompositeType<?> composite -> {
        List<String> names = List.of(composite.getFieldNames());
        yield struct(
            names, i -> fromInformation(composite.getTypeAt(i), child(path, names.get(i))), path);
      }
      case ListTypeInfo<?> list -> new ArrayType(fromInformation(list.getElementTypeInfo(), path));
      case SetTypeInfo<?> set -> new ArrayType(fromInformation(set.getElementTypeInfo(), path));
      case ObjectArrayTypeInfo<?, ?> array ->
          new ArrayType(fromInformation(array.getComponentInfo(), path));
      case MapTypeInfo<?, ?> map when Documents.isDocument(map) -> new VariantType();
      case MapTypeInfo<?, ?> map ->
          new MapType(
              fromInformation(map.getKeyTypeInfo(), path),
              fromInformation(map.getValueTypeInfo(), path));
      default ->
          Avro.describes(information)
              ? normalize(AvroTypes.of(information, path), path)
              : fromClass(information.getTypeClass(), path);
    };
  }

  private LogicalType fromDeclaration(Type type, String path) {
    if (type instanceof Class<?> plain) {
      return fromClass(plain, path);
    } else if (Documents.isDocument(type)) {
      return new VariantType();
    } else if (type instanceof WildcardType wildcard) {
      return fromDeclaration(wildcard.getUpperBounds()[0], path);
    } else if (type instanceof GenericArrayType array) {
      return new ArrayType(fromDeclaration(array.getGenericComponentType(), path));
    } else if (type instanceof ParameterizedType generic
        && generic.getRawType() instanceof Class<?> raw) {
      Type[] arguments = generic.getActualTypeArguments();
      if (raw == Optional.class) {
        return fromDeclaration(arguments[0], path);
      } else if (Collection.class.isAssignableFrom(raw) && arguments.length == 1) {
        return new ArrayType(fromDeclaration(arguments[0], path));
      } else if (Map.class.isAssignableFrom(raw) && arguments.length == 2) {
        return new MapType(
            fromDeclaration(arguments[0], path), fromDeclaration(arguments[1], path));
      }
    }
    return unsupported(path, type.getTypeName());
  }

  private LogicalType fromClass(Class<?> type, String path) {
    Optional<LogicalType> single = SingleTypes.of(type);
    if (single.isPresent()) {
      return single.get();
    } else if (Documents.isDocument(type)) {
      return new VariantType();
    } else if (Avro.isGenericRecord(type)) {
      return problem(
          path,
          "is an Avro record with no known schema. State it with a GenericRecordAvroTypeInfo in"
              + " returns(...).");
    } else if (type.isArray()) {
      return new ArrayType(fromClass(type.getComponentType(), path));
    } else if (type == Row.class || RowData.class.isAssignableFrom(type)) {
      return problem(
          path,
          "is a "
              + type.getSimpleName()
              + " with unknown fields. State them with returns(Types.ROW_NAMED(...)) or"
              + " returns(InternalTypeInfo.of(...)).");
    } else if (Modifier.isAbstract(type.getModifiers()) || type.getName().startsWith("java.")) {
      return unsupported(path, type.getName());
    }
    return fromFields(type, null, path);
  }

  private LogicalType fromFields(Class<?> type, @Nullable PojoTypeInfo<?> pojo, String path) {
    if (!enclosing.add(type)) {
      return problem(
          path, "makes " + type.getName() + " contain itself, which no schema can hold.");
    }
    Set<String> outer = hidden;
    List<Field> fields = keepsIgnored ? ObjectFields.all(type) : ObjectFields.visible(type, outer);
    LogicalType struct =
        struct(
            fields.stream().map(Field::getName).toList(),
            i -> {
              hidden = keepsIgnored ? Set.of() : ObjectFields.ignoredInside(type, fields.get(i));
              LogicalType field = fromField(fields.get(i), pojo, path);
              return !hidden.isEmpty() && isMap(field)
                  ? problem(
                      child(path, fields.get(i).getName()),
                      "has @JsonIgnoreProperties, which cannot hide the keys of a map. Remove them"
                          + " in the flow.")
                  : field;
            },
            path);
    hidden = outer;
    enclosing.remove(type);
    return struct;
  }

  private static boolean isMap(LogicalType type) {
    return type instanceof ArrayType array
        ? isMap(array.getElementType())
        : type.isAnyOf(LogicalTypeRoot.MAP, LogicalTypeRoot.VARIANT);
  }

  private LogicalType fromField(Field field, @Nullable PojoTypeInfo<?> owner, String parent) {
    String path = child(parent, field.getName());
    DataTypeHint hint = field.getAnnotation(DataTypeHint.class);
    if (hint != null && !hint.value().isEmpty()) {
      try {
        return normalize(
            LogicalTypeParser.parse(hint.value(), field.getDeclaringClass().getClassLoader()),
            path);
      } catch (ValidationException e) {
        return problem(path, "has a @DataTypeHint that is not a type: " + e.getMessage());
      }
    }
    if (!field.trySetAccessible()) {
      return problem(path, "cannot be read: " + field.getDeclaringClass() + " is not open.");
    }
    int known = problems.size();
    LogicalType declared = fromDeclaration(field.getGenericType(), path);
    if (problems.size() == known || owner == null || owner.getFieldIndex(field.getName()) < 0) {
      return declared;
    }
    // Only Flink knows what a type variable or a Row stands for in this stream.
    TypeInformation<?> resolved = owner.getTypeAt(owner.getFieldIndex(field.getName()));
    problems.subList(known, problems.size()).clear();
    return fromInformation(resolved, path);
  }

  private LogicalType normalize(LogicalType type, String path) {
    return switch (type.getTypeRoot()) {
      case ROW, STRUCTURED_TYPE -> normalizeStruct(type, path);
      case ARRAY -> new ArrayType(normalize(type.getChildren().getFirst(), path));
      case MAP ->
          new MapType(
              normalize(type.getChildren().getFirst(), path),
              normalize(type.getChildren().get(1), path));
      case MULTISET -> new MapType(normalize(type.getChildren().getFirst(), path), new IntType());
      case CHAR, VARCHAR -> STRING;
      case BINARY, VARBINARY -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
      case BOOLEAN,
          TINYINT,
          SMALLINT,
          INTEGER,
          BIGINT,
          FLOAT,
          DOUBLE,
          DECIMAL,
          DATE,
          VARIANT,
          TIMESTAMP_WITHOUT_TIME_ZONE,
          TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          type.copy(true);
      case RAW ->
          problem(
              path,
              "is a %s that Flink's Table API took for opaque. State its SQL type where the stream becomes a table: fromDataStream(stream, Schema.newBuilder().column(...).build())."
                  .formatted(type.getDefaultConversion().getName()));
      default -> unsupported(path, type.asSummaryString());
    };
  }

  private LogicalType normalizeStruct(LogicalType type, String path) {
    Optional<Class<?>> owner =
        type instanceof StructuredType object && !keepsIgnored
            ? object.getImplementationClass()
            : Optional.empty();
    Set<String> outer = hidden;
    List<String> all = LogicalTypeChecks.getFieldNames(type);
    List<String> ignored =
        owner.map(known -> ObjectFields.ignoredNames(known, outer)).orElse(List.of());
    List<String> names = all.stream().filter(name -> !ignored.contains(name)).toList();
    if (isPositional && names.size() < all.size()) {
      return problem(child(path, ignored.getFirst()), IGNORED_IN_QUERY);
    }
    LogicalType struct =
        struct(
            names,
            i -> {
              hidden =
                  owner
                      .map(known -> ObjectFields.ignoredInside(known, names.get(i)))
                      .orElse(Set.of());
              return normalize(
                  type.getChildren().get(all.indexOf(names.get(i))), child(path, names.get(i)));
            },
            path);
    hidden = outer;
    return struct;
  }

  private LogicalType struct(List<String> names, IntFunction<LogicalType> typeAt, String path) {
    if (names.isEmpty()) {
      return problem(path, "has no fields.");
    } else if (path.chars().filter(c -> c == '.').count() >= MAX_DEPTH) {
      return problem(path, "is nested more than " + MAX_DEPTH + " levels deep.");
    } else if (new HashSet<>(names).size() < names.size()) {
      return problem(path, "has two fields of one name among " + Names.quoted(names) + ".");
    }
    return new RowType(
        IntStream.range(0, names.size())
            .mapToObj(i -> new RowType.RowField(names.get(i), typeAt.apply(i)))
            .toList());
  }

  private LogicalType unsupported(String path, String type) {
    return problem(
        path,
        "has the unsupported type "
            + type
            + ". Convert it to a string, number, date, timestamp, list, map or record.");
  }

  private LogicalType problem(String path, String problem) {
    problems.add((path.isEmpty() ? "the stream's element " : "column '" + path + "' ") + problem);
    return STRING;
  }
}
