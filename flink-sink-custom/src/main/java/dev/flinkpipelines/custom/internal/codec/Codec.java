package dev.flinkpipelines.custom.internal.codec;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.typeutils.runtime.PojoSerializer;
import org.apache.flink.api.java.typeutils.runtime.RowSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** Writes and reads values as one of Flink's serializers does. One thread uses it. */
public interface Codec {
  void write(Object value, DataOutputSerializer out) throws IOException;

  Object read(ArrayInput in) throws IOException;

  /** Returns the codec of a serializer, which nothing else may use from now on. */
  static Codec of(TypeSerializer<?> serializer) {
    return switch (serializer) {
      case StringSerializer _ -> new TextCodec();
      case RowSerializer rows -> new RowCodec(rows);
      case PojoSerializer<?> objects ->
          ObjectCodec.of(objects).orElseGet(() -> delegatingTo(objects));
      default -> delegatingTo(serializer);
    };
  }

  /** Returns what only calls the serializer. */
  @SuppressWarnings("unchecked") // It gets the serializer's own values.
  static Codec delegatingTo(TypeSerializer<?> serializer) {
    return new Codec() {
      @Override
      public void write(Object value, DataOutputSerializer out) throws IOException {
        ((TypeSerializer<Object>) serializer).serialize(value, out);
      }

      @Override
      public Object read(ArrayInput in) throws IOException {
        return serializer.deserialize(in);
      }
    };
  }
}
