package dev.flinkpipelines.internal.row;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.flinkpipelines.internal.flink.Variants;
import java.lang.reflect.Array;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Prints an element that has no form as a row. Its own {@code toString()} could show a field that
 * is ignored.
 */
public final class ElementText {
  /** Objects that refer to each other have far more paths than they are many. */
  private static final int MAX_REPEATS = 1000;

  private final Set<Object> enclosing = Collections.newSetFromMap(new IdentityHashMap<>());

  private final Set<Object> printed = Collections.newSetFromMap(new IdentityHashMap<>());
  private int repeats;

  private ElementText() {}

  public static String of(@Nullable Object element) {
    return new ElementText().print(element);
  }

  private String print(@Nullable Object value) {
    if (value == null) {
      return "null";
    } else if (enclosing.size() > Variants.MAX_DEPTH
        || isRepeatedTooOften(value)
        || !enclosing.add(value)) {
      return "...";
    }
    String text =
        switch (value) {
          case Optional<?> optional -> print(optional.orElse(null));
          case Collection<?> elements -> list(elements.stream());
          case Map<?, ?> map -> list(map.entrySet().stream());
          case Map.Entry<?, ?> entry -> print(entry.getKey()) + "=" + print(entry.getValue());
          case Row row when row.getFieldNames(false) != null ->
              list(
                  requireNonNull(row.getFieldNames(false)).stream()
                      .map(name -> name + "=" + print(row.getField(name))));
          case Row row -> list(IntStream.range(0, row.getArity()).mapToObj(row::getField));
          case Object _ when value.getClass().isArray() ->
              list(IntStream.range(0, Array.getLength(value)).mapToObj(i -> Array.get(value, i)));
          case RowData _, Enum<?> _ -> value.toString();
          case Object _
              when isSingleValue(value)
                  || Documents.isDocument(value.getClass())
                  || Avro.isGenericRecord(value.getClass()) ->
              value.toString();
          default -> fields(value);
        };
    enclosing.remove(value);
    return text;
  }

  private boolean isRepeatedTooOften(Object value) {
    return !isSingleValue(value)
        && !(value instanceof Enum<?>)
        && !printed.add(value)
        && ++repeats > MAX_REPEATS;
  }

  private String fields(Object value) {
    try {
      return value.getClass().getSimpleName() + print(ObjectFields.visibleValues(value));
    } catch (IllegalArgumentException _) {
      return value.getClass().getName();
    }
  }

  private String list(Stream<?> parts) {
    return parts.map(this::print).collect(joining(", ", "[", "]"));
  }

  /**
   * What the JDK orders is a number, a time, text or the like, and holds no object of the user's.
   */
  private static boolean isSingleValue(Object value) {
    String name = value.getClass().getName();
    return value instanceof Comparable && (name.startsWith("java.") || name.startsWith("sun."));
  }
}
