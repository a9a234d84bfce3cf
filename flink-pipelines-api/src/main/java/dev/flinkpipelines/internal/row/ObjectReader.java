package dev.flinkpipelines.internal.row;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Reads the fields of one record, POJO or tuple class, without reflection or boxing. */
final class ObjectReader implements RowAccessor.Reader {
  private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

  private final ValueAccessor[] columns;
  private final MethodHandle[] loop;

  /** Takes an accessible field for each column. */
  ObjectReader(Class<?> owner, List<Field> fields, ValueAccessor[] columns) {
    this.columns = columns;
    List<Boolean> areBits =
        IntStream.range(0, columns.length)
            .mapToObj(i -> isBits(fields.get(i), columns[i]))
            .toList();
    loop =
        Unrolled.of(
            owner,
            List.of(fields, areBits),
            fields.size(),
            i -> step(fields.get(i), areBits.get(i), i));
  }

  private static boolean isBits(Field field, ValueAccessor column) {
    return field.getType().isPrimitive()
        && methodType(field.getType()).wrap().returnType()
            == LogicalTypeUtils.toInternalConversionClass(column.type());
  }

  private static MethodHandle step(Field field, boolean isBits, int index)
      throws ReflectiveOperationException {
    MethodHandle getter = LOOKUP.unreflectGetter(field);
    if (isBits && field.getType() == float.class) {
      getter =
          MethodHandles.filterReturnValue(
              getter,
              LOOKUP.findStatic(
                  Float.class, "floatToRawIntBits", methodType(int.class, float.class)));
    } else if (isBits && field.getType() == double.class) {
      getter =
          MethodHandles.filterReturnValue(
              getter,
              LOOKUP.findStatic(
                  Double.class, "doubleToRawLongBits", methodType(long.class, double.class)));
    }
    Class<?> value = isBits ? long.class : Object.class;
    MethodHandle put =
        LOOKUP.findStatic(
            ObjectReader.class,
            "put",
            methodType(void.class, int.class, value, ValueAccessor[].class, ValueSink[].class));
    return MethodHandles.filterArguments(
        MethodHandles.insertArguments(put, 0, index),
        0,
        MethodHandles.explicitCastArguments(getter, methodType(value, Object.class)));
  }

  static void put(int index, long bits, ValueAccessor[] columns, ValueSink[] sinks) {
    sinks[index].putBits(bits);
  }

  static void put(int index, @Nullable Object value, ValueAccessor[] columns, ValueSink[] sinks) {
    columns[index].copy(value, sinks[index]);
  }

  @Override
  public void copy(Object struct, ValueSink[] sinks) {
    try {
      for (MethodHandle steps : loop) {
        steps.invokeExact(struct, columns, sinks);
      }
    } catch (Throwable unchecked) {
      ExceptionUtils.rethrow(unchecked);
    }
  }
}
