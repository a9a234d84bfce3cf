package dev.flinkpipelines.internal.element;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Values;
import dev.flinkpipelines.internal.row.Avro;
import dev.flinkpipelines.internal.row.Documents;
import dev.flinkpipelines.internal.row.ObjectFields;
import dev.flinkpipelines.internal.row.ObjectMaker;
import dev.flinkpipelines.internal.row.SingleTypes;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.CompositeType;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.api.java.typeutils.ListTypeInfo;
import org.apache.flink.api.java.typeutils.MapTypeInfo;
import org.apache.flink.api.java.typeutils.ObjectArrayTypeInfo;
import org.apache.flink.api.java.typeutils.PojoTypeInfo;
import org.apache.flink.api.java.typeutils.RowTypeInfo;
import org.apache.flink.api.java.typeutils.SetTypeInfo;
import org.apache.flink.api.java.typeutils.TupleTypeInfo;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** Derives the {@link Slot}s of a type. */
final class Slots {
  private final Set<Class<?>> enclosing = new HashSet<>();

  /** The properties that the field at hand hides in the objects that it holds. */
  private Set<String> hidden = Set.of();

  private Slots() {}

  static Slot of(TypeInformation<?> type) {
    return new Slots().fromInformation(type);
  }

  /** Returns the slots of Flink's internal form of a type. */
  static Slot of(LogicalType type) {
    Slot slot =
        switch (type) {
          case RowType row ->
              new Slot.Struct(
                  row.getFieldNames(),
                  row.getChildren().stream().map(Slots::of).toList(),
                  GenericRowData::of,
                  true);
          case ArrayType array -> {
            Class<?> element = LogicalTypeUtils.toInternalConversionClass(array.getElementType());
            yield new Slot.Sequence(
                of(array.getElementType()),
                values -> new GenericArrayData((Object[]) arrayOf(element, values)));
          }
          case MapType map ->
              new Slot.Mapping(of(map.getKeyType()), of(map.getValueType()), GenericMapData::new);
          default -> new Slot.Internal(type);
        };
    return type.isNullable() ? slot : new Slot.Required(slot, "Remove its NOT NULL.");
  }

  private Slot fromInformation(TypeInformation<?> type) {
    return switch (type) {
      case RowTypeInfo row -> {
        List<String> names = List.of(row.getFieldNames());
        yield new Slot.Struct(
            names,
            Stream.of(row.getFieldTypes()).map(this::fromInformation).toList(),
            Values.rowsNamed(names),
            false);
      }
      case DataTypeQueryable typed when RowData.class.isAssignableFrom(type.getTypeClass()) ->
          of(typed.getDataType().getLogicalType().copy(true));
      case MapTypeInfo<?, ?> map when Documents.isDocument(map) -> new Slot.Single(Map.class);
      case PojoTypeInfo<?> pojo -> fromFields(pojo.getTypeClass(), pojo);

      case TupleTypeInfo<?> tuple -> fromFields(tuple.getTypeClass(), tuple);
      case SetTypeInfo<?> set -> collection(Set.class, fromInformation(set.getElementTypeInfo()));
      case ListTypeInfo<?> list ->
          collection(List.class, fromInformation(list.getElementTypeInfo()));
      case ObjectArrayTypeInfo<?, ?> array ->
          array(array.getTypeClass().getComponentType(), fromInformation(array.getComponentInfo()));
      case MapTypeInfo<?, ?> map ->
          new Slot.Mapping(
              fromInformation(map.getKeyTypeInfo()),
              fromInformation(map.getValueTypeInfo()),
              entries -> entries);
      default -> Avro.describes(type) ? AvroSlots.of(type) : fromClass(type.getTypeClass());
    };
  }

  private Slot fromDeclaration(Type type) {
    return switch (type) {
      case Class<?> plain -> fromClass(plain);
      case WildcardType wildcard -> fromDeclaration(wildcard.getUpperBounds()[0]);
      case ParameterizedType generic when Documents.isDocument(generic) ->
          fromClass((Class<?>) generic.getRawType());
      case ParameterizedType generic when generic.getRawType() == Optional.class ->
          new Slot.Maybe(argument(generic, 0));
      case ParameterizedType generic
          when generic.getRawType() instanceof Class<?> raw
              && raw.isAssignableFrom(LinkedHashMap.class)
              && Map.class.isAssignableFrom(raw) ->
          new Slot.Mapping(argument(generic, 0), argument(generic, 1), entries -> entries);
      case ParameterizedType generic
          when generic.getRawType() instanceof Class<?> raw
              && Collection.class.isAssignableFrom(raw) ->
          collection(raw, argument(generic, 0));
      case ParameterizedType generic
          when generic.getRawType() instanceof Class<?> raw && raw.getSuperclass() == Tuple.class ->
          tuple(Stream.of(generic.getActualTypeArguments()).map(this::fromDeclaration).toList());
      default -> throw unsupported(type);
    };
  }

  private static Slot tuple(List<Slot> fields) {
    return new Slot.Struct(
        IntStream.range(0, fields.size()).mapToObj(i -> "f" + i).toList(),
        fields,
        values -> {
          Tuple tuple = Tuple.newInstance(values.length);
          for (int i = 0; i < values.length; i++) {
            tuple.setField(values[i], i);
          }
          return tuple;
        },
        false);
  }

  private Slot argument(ParameterizedType type, int position) {
    return fromDeclaration(type.getActualTypeArguments()[position]);
  }

  private static Slot collection(Class<?> type, Slot element) {
    if (type.isAssignableFrom(ArrayList.class)) {
      return new Slot.Sequence(element, values -> new ArrayList<>(Arrays.asList(values)));
    } else if (type.isAssignableFrom(LinkedHashSet.class)) {
      return new Slot.Sequence(element, values -> new LinkedHashSet<>(Arrays.asList(values)));
    }
    throw unsupported(type);
  }

  private static Slot array(Class<?> component, Slot element) {
    return new Slot.Sequence(element, values -> arrayOf(component, values));
  }

  private static Object arrayOf(Class<?> component, @Nullable Object[] values) {
    Object array = Array.newInstance(component, values.length);
    if (!component.isPrimitive()) {
      System.arraycopy(values, 0, array, 0, values.length);
      return array;
    }
    for (int i = 0; i < values.length; i++) {
      Array.set(array, i, values[i]);
    }
    return array;
  }

  private Slot fromClass(Class<?> type) {
    Class<?> boxed = MethodType.methodType(type).wrap().returnType();
    if (type.isPrimitive()) {
      return new Slot.Required(
          new Slot.Single(boxed), "Declare it as " + boxed.getSimpleName() + ".");
    } else if ((Documents.isDocument(type)
            && (!Map.class.isAssignableFrom(type) || type.isAssignableFrom(LinkedHashMap.class)))
        || SingleTypes.of(type).isPresent()) {
      return new Slot.Single(type);
    } else if (type.isArray()) {
      return array(type.getComponentType(), fromClass(type.getComponentType()));
    } else if (Avro.isGenericRecord(type)) {
      throw new PipelineException(
          "an Avro record needs its schema. Pass a GenericRecordAvroTypeInfo in place of the"
              + " class.");
    } else if (Modifier.isAbstract(type.getModifiers())
        || type == Row.class
        || type.getName().startsWith("java.")) {
      throw unsupported(type);
    }
    return fromFields(type, null);
  }

  private Slot fromFields(Class<?> type, @Nullable CompositeType<?> pojo) {
    if (!enclosing.add(type)) {
      throw unsupported(type);
    }
    Set<String> outer = hidden;
    List<Field> fields = ObjectFields.visible(type, outer);
    var struct =
        new Slot.Struct(
            fields.stream().map(Field::getName).toList(),
            fields.stream().map(field -> fromField(type, field, pojo)).toList(),
            maker(type, fields),
            false);
    hidden = outer;
    enclosing.remove(type);
    return struct;
  }

  /**
   * Only Flink's type information has an Avro record's schema, a Row's fields, or what a type
   * variable stands for.
   */
  private Slot fromField(Class<?> type, Field field, @Nullable CompositeType<?> owner) {
    hidden = ObjectFields.ignoredInside(type, field);
    boolean needsFlink =
        Avro.isGenericRecord(field.getType())
            || field.getType() == Row.class
            || field.getGenericType() instanceof TypeVariable<?>;
    return owner != null && needsFlink
        ? fromInformation(owner.getTypeAt(field.getName()))
        : fromDeclaration(field.getGenericType());
  }

  private static Function<@Nullable Object[], Object> maker(Class<?> type, List<Field> fields) {
    ObjectMaker maker;
    try {
      maker =
          new ObjectMaker(
              type,
              fields,
              List.of("from an array"),
              i ->
                  MethodHandles.insertArguments(
                      MethodHandles.arrayElementGetter(Object[].class), 1, i));
    } catch (NoSuchMethodException e) {
      throw new PipelineException(
          type.getName()
              + " cannot be made. Make it a record, or give it a constructor without arguments.",
          e);
    }
    return values -> {
      try {
        return maker.make(values);
      } catch (Error e) {
        throw e;
      } catch (Throwable e) {
        throw new PipelineException(
            "the constructor of " + type.getName() + " refused a row: " + e, e);
      }
    };
  }

  private static PipelineException unsupported(Type type) {
    return new PipelineException(
        "no column can be read as "
            + type.getTypeName()
            + ". Use a string, number, date, timestamp, list, set, map or a record that does not"
            + " contain itself.");
  }
}
