package dev.flinkpipelines.internal.row;

import static java.util.stream.Collectors.toSet;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Tells which fields Jackson's annotations keep from being written. */
final class JacksonAnnotations {
  private JacksonAnnotations() {}

  /** Returns the properties that a field's annotations hide in its value. */
  static Set<String> ignoredInside(Class<?> owner, Field field) {
    return listedBy(Stream.concat(Stream.of(field), getters(owner, field).stream()));
  }

  /** Returns whether a field is among some properties, by its own name or by Jackson's for it. */
  static boolean isAmong(Set<String> properties, Class<?> owner, Field field) {
    return !properties.isEmpty()
        && (properties.contains(field.getName())
            || accessors(owner, field).stream()
                .flatMap(accessor -> attribute(accessor, "JsonProperty", "value").stream())
                .map(Object::toString)
                .anyMatch(properties::contains));
  }

  static boolean isIgnored(Class<?> owner, Field field) {
    Predicate<AnnotatedElement> ignores =
        accessor -> hasAttribute(accessor, "JsonIgnore", "value", true);
    List<AnnotatedElement> getters = getters(owner, field);
    // A getter that is marked as a property exposes a field that is otherwise ignored.
    boolean isExposed =
        getters.stream().noneMatch(ignores)
            && getters.stream()
                .anyMatch(getter -> attribute(getter, "JsonProperty", "value").isPresent());
    return (!isExposed && accessors(owner, field).stream().anyMatch(ignores))
        || accessors(owner, field).stream()
            .anyMatch(accessor -> hasAttribute(accessor, "JsonProperty", "access", "WRITE_ONLY"))
        || lineage(field.getType())
            .anyMatch(type -> hasAttribute(type, "JsonIgnoreType", "value", true))
        || isAmong(listedBy(lineage(owner)), owner, field);
  }

  private static Set<String> listedBy(Stream<? extends AnnotatedElement> elements) {
    return elements
        .filter(element -> !hasAttribute(element, "JsonIgnoreProperties", "allowGetters", true))
        .flatMap(element -> attribute(element, "JsonIgnoreProperties", "value").stream())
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
            .flatMap(JacksonAnnotations::lineage));
  }

  private static boolean hasAttribute(
      AnnotatedElement element, String annotation, String property, Object value) {
    return attribute(element, annotation, property)
        .map(Object::toString)
        .equals(Optional.of(value.toString()));
  }

  /** Annotations are known by name, so that shaded ones count too. */
  private static Optional<Object> attribute(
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
