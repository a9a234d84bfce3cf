package dev.flinkpipelines.internal.flink;

import org.apache.commons.lang3.reflect.FieldUtils;

/** Reaches the fields of Flink's objects for which it has no getter or setter. */
public final class Fields {
  private Fields() {}

  public static Object read(Object owner, String name) {
    try {
      return FieldUtils.readField(owner, name, true);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  static void write(Object owner, String name, Object value) {
    try {
      FieldUtils.writeField(owner, name, value, true);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }
}
