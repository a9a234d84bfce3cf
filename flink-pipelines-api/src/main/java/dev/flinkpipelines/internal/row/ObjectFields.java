package dev.flinkpipelines.internal.row;

import static java.util.stream.Collectors.toSet;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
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
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The fields of records and POJOs, and which of them Jackson's annotations keep from being written.
 */
public final class ObjectFields {
  /** For each visible field, the properties that are hidden inside it. */
  private static final ClassValue<Map<Field, Set<String>>> VISIBLE =
      new ClassValue<>() {
        @Override
        protected Map<Field, Set<String>> computeValue(Class<?> type) {
          Map<Field, Set<String>> visible = new LinkedHashMap<>();
          all(type).stream()
              .filter(field -> !isIgnored(type, field))
              .forEach(field ->
                  visible.put(
                      field,
                      listedBy(Stream.concat(Stream.of(field), getters(type, field).stream()))));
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
        .filter(field -> !isAmong(hidden, type, field))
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

  /** Returns whether a field is among some properties, by its own name or by Jackson's for it. */
  private static boolean isAmong(Set<String> properties, Class<?> owner, Field field) {
    return !properties.isEmpty()
        && (properties.contains(field.getName())
            || accessors(owner, field).stream()
                .flatMap(accessor -> said(accessor, "JsonProperty", "value").stream())
                .map(Object::toString)
                .anyMatch(properties::contains));
  }

  private static boolean isIgnored(Class<?> owner, Field field) {
    Predicate<AnnotatedElement> ignores = accessor -> says(accessor, "JsonIgnore", "value", true);
    List<AnnotatedElement> getters = getters(owner, field);
    // A getter that is marked as a property exposes a field that is otherwise ignored.
    boolean isExposed =
        getters.stream().noneMatch(ignores)
            && getters.stream()
                .anyMatch(getter -> said(getter, "JsonProperty", "value").isPresent());
    return (!isExposed && accessors(owner, field).stream().anyMatch(ignores))
        || accessors(owner, field).stream()
            .anyMatch(accessor -> says(accessor, "JsonProperty", "access", "WRITE_ONLY"))
        || lineage(field.getType()).anyMatch(type -> says(type, "JsonIgnoreType", "value", true))
        || isAmong(listedBy(lineage(owner)), owner, field);
  }

  private static Set<String> listedBy(Stream<? extends AnnotatedElement> elements) {
    return elements
        .filter(element -> !says(element, "JsonIgnoreProperties", "allowGetters", true))
        .flatMap(element -> said(element, "JsonIgnoreProperties", "value").stream())
        .flatMap(names -> Stream.of((String[]) names))
        .collect(toSet());
  }

  private static List<AnnotatedElement> accessors(Class<?> owner, Field field) {
    return Stream.of(
            List.<AnnotatedElement>of(field),
            getters(owner, field),
            methods(owner, 1, "set" + field.getName()))
        .flatMap(List::stream)
        .toList();
  }

  private static List<AnnotatedElement> getters(Class<?> owner, Field field) {
    return methods(owner, 0, field.getName(), "get" + field.getName(), "is" + field.getName());
  }

  private static List<AnnotatedElement> methods(Class<?> owner, int parameters, String... names) {
    return lineage(owner)
        .flatMap(type -> Stream.of(type.getDeclaredMethods()))
        .filter(method ->
            method.getParameterCount() == parameters
                && Stream.of(names).anyMatch(method.getName()::equalsIgnoreCase))
        .map(AnnotatedElement.class::cast)
        .toList();
  }

  private static Stream<Class<?>> lineage(Class<?> type) {
    return Stream.concat(
        Stream.of(type),
        Stream.concat(
                Stream.<Class<?>>ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
            .flatMap(ObjectFields::lineage));
  }

  private static boolean says(
      AnnotatedElement element, String annotation, String property, Object value) {
    return said(element, annotation, property)
        .map(Object::toString)
        .equals(Optional.of(value.toString()));
  }

  /** Annotations are known by name, so that shaded ones count too. */
  private static Optional<Object> said(
      AnnotatedElement element, String annotation, String property) {
    for (Annotation found : element.getAnnotations()) {
      if (found.annotationType().getName().endsWith("jackson.annotation." + annotation)) {
        try {
          return Optional.of(found.annotationType().getMethod(property).invoke(found));
        } catch (ReflectiveOperationException e) {
          throw new LinkageError(e.getMessage(), e);
        }
      }
    }
    return Optional.empty();
  }

  /** Returns the names of those fields that are ignored. */
  public static List<String> ignoredNames(Class<?> type) {
    return all(type).stream()
        .filter(field -> !VISIBLE.get(type).containsKey(field))
        .map(Field::getName)
        .toList();
  }
}
