package dev.flinkpipelines.internal.element;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** An element, or a part of one, that a column's value goes into. */
sealed interface Slot {
  /** A single Java value. */
  record Single(Class<?> type) implements Slot {}

  /** A single value in Flink's internal form. */
  record Internal(LogicalType type) implements Slot {}

  /** A slot that cannot hold null. */
  record Required(Slot content, String remedy) implements Slot {}

  /**
   * A slot whose value is converted once more.
   *
   * @param target what a value does not fit if the conversion throws
   */
  record Converted(Slot content, UnaryOperator<Object> convert, String target) implements Slot {}

  /** An {@code Optional}. */
  record Maybe(Slot content) implements Slot {}

  record Sequence(Slot element, Function<@Nullable Object[], Object> make) implements Slot {}

  record Mapping(
      Slot key, Slot value, Function<Map<@Nullable Object, @Nullable Object>, Object> make)
      implements Slot {}

  /**
   * Fields with names.
   *
   * @param isRowData whether a row whose fields need no conversion will do as it is
   */
  record Struct(
      List<String> names,
      List<Slot> fields,
      Function<@Nullable Object[], Object> make,
      boolean isRowData)
      implements Slot {}
}
