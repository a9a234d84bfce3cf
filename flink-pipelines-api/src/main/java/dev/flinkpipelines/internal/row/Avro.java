package dev.flinkpipelines.internal.row;

import org.apache.flink.api.common.typeinfo.TypeInformation;

/**
 * Recognizes Avro's types by name. Avro is optional, so only a stream of those may load a class
 * that uses it.
 */
public final class Avro {
  private Avro() {}

  /** Returns whether type information holds a schema. */
  public static boolean describes(TypeInformation<?> type) {
    return type.getClass().getName().endsWith(".GenericRecordAvroTypeInfo");
  }

  /** Generated classes are left out: they are POJOs. */
  public static boolean isGenericRecord(Class<?> type) {
    return type.getName()
        .matches(
            "org\\.apache\\.avro\\.generic\\.(GenericRecord|IndexedRecord|GenericData\\$Record)");
  }
}
