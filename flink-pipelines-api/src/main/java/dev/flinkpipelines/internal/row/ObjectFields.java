package dev.flinkpipelines.internal.row;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The fields of records and POJOs, and which of them Jackson's annotations keep from being written.
 */
public final class ObjectFields {
  private static final ClassValue<List<Field>> VISIBLE =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          return all(type).stream().filter(field -> !isIgnored(type, field)).toList();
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

  /** Returns those that are not ignored. */
  public static List<Field> visible(Class<?> type) {
    return VISIBLE.get(type);
  }

  /**
   * Returns their values by name.
   *
   * @throws IllegalArgumentException if the class is not open
   */
  static Map<String, @Nullable Object> visibleValues(Object object) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (Field field : visible(object.getClass())) {
      try {
        field.trySetAccessible();
        values.put(field.getName(), field.get(object));
      } catch (IllegalAccessException _) {
        throw new IllegalArgumentException("a " + object.getClass().getName());
      }
    }
    return values;
  }

  private static boolean isIgnored(Class<?> owner, Field field) {
    List<Class<?>> types = lineage(owner).distinct().toList();
    List<AnnotatedElement> accessors =
        Stream.<AnnotatedElement>concat(
                Stream.of(field),
                types.stream()
                    .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                    .filter(method ->
                        method.getParameterCount() == 0
                            && method
                                .getName()
                                .matches("(?i)(get|is)?" + Pattern.quote(field.getName()))))
            .toList();
    // A getter that is marked as a property exposes a field that is otherwise ignored.
    boolean isExposed =
        accessors.stream()
            .anyMatch(accessor ->
                said(accessor, "JsonProperty", "access").isPresent()
                    && !says(accessor, "JsonIgnore", "value", true));
    return (!isExposed
            && accessors.stream().anyMatch(accessor -> says(accessor, "JsonIgnore", "value", true)))
        || accessors.stream()
            .anyMatch(accessor -> says(accessor, "JsonProperty", "access", "WRITE_ONLY"))
        || lineage(field.getType()).anyMatch(type -> says(type, "JsonIgnoreType", "value", true))
        || types.stream().anyMatch(type -> listsAsIgnored(type, field.getName()));
  }

  private static boolean listsAsIgnored(Class<?> type, String name) {
    Predicate<Object> lists = names -> List.of((String[]) names).contains(name);
    return (said(type, "JsonIgnoreProperties", "value").filter(lists).isPresent()
        && !says(type, "JsonIgnoreProperties", "allowGetters", true));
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
}
