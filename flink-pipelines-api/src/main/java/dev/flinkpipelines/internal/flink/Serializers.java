package dev.flinkpipelines.internal.flink;

import java.io.IOException;
import java.lang.reflect.Field;
import java.util.LinkedHashMap;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.typeutils.runtime.MaskUtils;
import org.apache.flink.api.java.typeutils.runtime.PojoSerializer;
import org.apache.flink.api.java.typeutils.runtime.RowSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/** Looks into Flink's serializers of POJOs and rows, which have no getters. */
public final class Serializers {
  private Serializers() {}

  public static TypeSerializer<?>[] ofFields(TypeSerializer<?> pojosOrRows) {
    return (TypeSerializer<?>[]) Fields.read(pojosOrRows, "fieldSerializers");
  }

  public static Class<?> classOf(PojoSerializer<?> pojos) {
    return (Class<?>) Fields.read(pojos, "clazz");
  }

  public static List<Field> fieldsOf(PojoSerializer<?> pojos) {
    return List.of((Field[]) Fields.read(pojos, "fields"));
  }

  /** Returns null if the rows have no names. */
  @SuppressWarnings({"unchecked", "NonApiType"}) // Flink's rows take this very map.
  public static LinkedHashMap<String, Integer> positionsByName(RowSerializer rows) {
    return (LinkedHashMap<String, Integer>) Fields.read(rows, "positionByName");
  }

  /** Writes flags as a row's serializer does. */
  public static void writeMask(boolean[] mask, DataOutputView out) throws IOException {
    MaskUtils.writeMask(mask, out);
  }

  public static void readMask(boolean[] mask, DataInputView in) throws IOException {
    MaskUtils.readIntoMask(in, mask);
  }
}
