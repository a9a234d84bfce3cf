package dev.flinkpipelines.kafka.internal.producer;

import java.io.Serializable;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.jspecify.annotations.Nullable;

/** The user's own serializers for whole elements, which no option can hold. */
public record Serializers(
    @Nullable SerializationSchema<?> key, @Nullable SerializationSchema<?> value)
    implements Serializable {
  public static final Serializers NONE = new Serializers(null, null);
}
