package dev.flinkpipelines.internal.row;

import java.lang.reflect.Array;
import java.util.Collection;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.jspecify.annotations.Nullable;

/**
 * Hands over the elements of one array at a time, or the keys or values of one map. One thread uses
 * it.
 */
public final class Elements {
  private final ValueAccessor container;
  private final boolean areKeys;
  private final ValueAccessor element;
  private final ElementRow internal = new ElementRow();
  private @Nullable Object @Nullable [] objects;

  private Elements(ValueAccessor container, LogicalType element, boolean areKeys) {
    this.container = container;
    this.areKeys = areKeys;
    this.element = new ValueAccessor(element, container.path());
  }

  /** Reads the elements of an array column, or the values of a map column. */
  public static Elements valuesOf(ValueAccessor container) {
    return new Elements(container, container.type().getChildren().getLast(), false);
  }

  public static Elements keysOf(ValueAccessor map) {
    return new Elements(map, map.type().getChildren().getFirst(), true);
  }

  public ValueAccessor element() {
    return element;
  }

  /** Turns to another array or map, and returns its size. */
  public int open(Object value) {
    return openArray(container.type() instanceof MapType ? sideOf(value) : value);
  }

  private Object sideOf(Object value) {
    return switch (value) {
      case Map<?, ?> map -> areKeys ? map.keySet() : map.values();
      case MapData map -> areKeys ? map.keyArray() : map.valueArray();
      default -> throw container.mismatch(value);
    };
  }

  private int openArray(Object value) {
    if (value instanceof ArrayData array) {
      objects = null;
      return internal.of(array).getArity();
    } else if (value instanceof Collection<?> collection) {
      objects = collection.toArray();
    } else if (value instanceof Object[] array) {
      objects = array;
    } else if (value.getClass().isArray()) {
      objects =
          IntStream.range(0, Array.getLength(value)).mapToObj(i -> Array.get(value, i)).toArray();
    } else {
      throw container.mismatch(value);
    }
    return objects.length;
  }

  public void copy(int index, ValueSink sink) {
    if (objects == null) {
      element.copy(internal, index, sink);
    } else {
      element.copy(objects[index], sink);
    }
  }
}
