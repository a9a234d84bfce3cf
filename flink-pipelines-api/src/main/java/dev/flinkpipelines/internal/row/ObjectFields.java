package dev.flinkpipelines.internal.row;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The fields of records and POJOs, with or without those that Jackson would not write. */
public final class ObjectFields {
  /** For each visible field, the properties that are hidden inside it. */
  private static final ClassValue<Map<Field, Set<String>>> VISIBLE =
      new ClassValue<>() {
        @Override
        protected Map<Field, Set<String>> computeValue(Class<?> type) {
          Map<Field, Set<String>> visible = new LinkedHashMap<>();
          all(type).stream()
              .filter(field -> !JacksonAnnotations.isIgnored(type, field))
              .forEach(field -> visible.put(field, JacksonAnnotations.ignoredInside(type, field)));
          return visible;
        }
      };

  private ObjectFields() {}

  /** Returns the fields that hold an object's data, in declaration order, inherited ones first. */
  public static List<Field> all(Class<?> type) {
    List<Field> fields = new ArrayList<>();
    if (type.getSuperclass() != null) {
      fields.addAll(all(type.getSuperclass()));
    }
    for (Field field : type.getDeclaredFields()) {
      int modifiers = field.getModifiers();
      if (!Modifier.isStatic(modifiers)
          && !Modifier.isTransient(modifiers)
          && !field.isSynthetic()) {
        fields.add(field);
      }
    }
    return fields;
  }

  /** Returns those that are not ignored, neither by the class nor as one of some properties. */
  public static List<Field> visible(Class<?> type, Set<String> hidden) {
    return VISIBLE.get(type).keySet().stream()
        .filter(field -> !JacksonAnnotations.isAmong(hidden, type, field))
        .toList();
  }

  /**
   * Returns their values by name.
   *
   * @throws IllegalArgumentException if the class is not open
   */
  static Map<String, @Nullable Object> visibleValues(Object object) {
    return visibleValues(object, Set.of());
  }

  private static Map<String, @Nullable Object> visibleValues(Object object, Set<String> hidden) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (Field field : visible(object.getClass(), hidden)) {
      try {
        field.trySetAccessible();
        values.put(
            field.getName(), without(ignoredInside(object.getClass(), field), field.get(object)));
      } catch (IllegalAccessException _) {
        throw new IllegalArgumentException("a " + object.getClass().getName());
      }
    }
    return values;
  }

  private static @Nullable Object without(Set<String> names, @Nullable Object value) {
    if (names.isEmpty() || value == null || SingleTypes.of(value.getClass()).isPresent()) {
      return value;
    }
    return switch (value) {
      case Optional<?> optional -> without(names, optional.orElse(null));
      case Collection<?> elements ->
          elements.stream().map(element -> without(names, element)).toList();
      case Object[] elements -> without(names, Arrays.asList(elements));
      case Map<?, ?> map -> {
        Map<Object, @Nullable Object> rest = new LinkedHashMap<>(map);
        rest.keySet().removeAll(names);
        yield rest;
      }
      default -> visibleValues(value, names);
    };
  }

  /**
   * Returns the properties that a field's own annotation hides in its value, or in that one's
   * elements.
   */
  public static Set<String> ignoredInside(Class<?> owner, Field field) {
    return VISIBLE.get(owner).getOrDefault(field, Set.of());
  }

  /** Returns the same for the field of a name. */
  public static Set<String> ignoredInside(Class<?> owner, String name) {
    return all(owner).stream()
        .filter(field -> field.getName().equals(name))
        .findAny()
        .map(field -> ignoredInside(owner, field))
        .orElse(Set.of());
  }

  /** Returns the names of the fields that are not {@link #visible}. */
  public static List<String> ignoredNames(Class<?> type, Set<String> hidden) {
    List<Field> visible = visible(type, hidden);
    return all(type).stream()
        .filter(field -> !visible.contains(field))
        .map(Field::getName)
        .toList();
  }
}
