package dev.flinkpipelines.internal.row;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.List;

/**
 * Makes the records or POJOs of one class, without reflection. The reverse of {@link ObjectReader}.
 */
public final class ObjectMaker {
  private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
  private static final MethodType MAKER = methodType(Object.class, Object.class);

  /** From a source to a whole record, or to a blank POJO. */
  private final MethodHandle[] constructor;

  private final MethodHandle[] setters;

  /**
   * Prepares to fill some fields. The others get null, zero or false, unless a POJO's constructor
   * sets them.
   *
   * @param key tells these values from any others, as for {@link Unrolled}
   * @param values makes what takes each field's value from a source. They are called in the fields'
   *     order.
   */
  public ObjectMaker(Class<?> type, List<Field> fields, List<?> key, Unrolled.Step values)
      throws NoSuchMethodException {
    List<Field> components = type.isRecord() ? ObjectFields.all(type) : List.of();
    Constructor<?> declared =
        type.getDeclaredConstructor(
            components.stream().map(Field::getType).toArray(Class<?>[]::new));
    declared.setAccessible(true);
    List<Field> arguments = type.isRecord() ? fields : List.of();
    constructor =
        Unrolled.of(
            type,
            List.of("make", fields, key),
            1,
            _ -> construct(declared, components, arguments, values));
    setters =
        Unrolled.of(
            type,
            List.of("set", fields, key),
            fields.size() - arguments.size(),
            i -> set(fields.get(i), values.make(i)));
  }

  private static MethodHandle construct(
      Constructor<?> declared, List<Field> components, List<Field> given, Unrolled.Step values)
      throws ReflectiveOperationException {
    MethodHandle make = LOOKUP.unreflectConstructor(declared);
    for (int i = components.size() - 1; i >= 0; i--) {
      if (!given.contains(components.get(i))) {
        make =
            MethodHandles.collectArguments(
                make, i, MethodHandles.zero(components.get(i).getType()));
      }
    }
    make =
        MethodHandles.permuteArguments(
            make,
            methodType(
                declared.getDeclaringClass(),
                given.stream().<Class<?>>map(Field::getType).toList()),
            components.stream().mapToInt(given::indexOf).filter(index -> index >= 0).toArray());
    var filters = new MethodHandle[given.size()];
    for (int i = 0; i < filters.length; i++) {
      filters[i] = valueOf(given.get(i), values.make(i));
    }
    make = MethodHandles.filterArguments(make, 0, filters);
    return MethodHandles.permuteArguments(
        make.asType(make.type().changeReturnType(Object.class)), MAKER, new int[filters.length]);
  }

  private static MethodHandle set(Field field, MethodHandle value) throws IllegalAccessException {
    field.setAccessible(true);
    return MethodHandles.filterArguments(LOOKUP.unreflectSetter(field), 1, valueOf(field, value))
        .asType(methodType(void.class, Object.class, Object.class));
  }

  private static MethodHandle valueOf(Field field, MethodHandle value) {
    return value.asType(methodType(field.getType(), Object.class));
  }

  /** Makes an object, or throws what its constructor or a value throws. */
  public Object make(Object source) throws Throwable {
    Object made = (Object) constructor[0].invokeExact(source);
    for (MethodHandle steps : setters) {
      steps.invokeExact(made, source);
    }
    return made;
  }
}
