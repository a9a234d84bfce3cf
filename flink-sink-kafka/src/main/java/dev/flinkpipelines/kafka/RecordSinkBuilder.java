package dev.flinkpipelines.kafka;

import dev.flinkpipelines.spi.SinkBuilder;
import org.apache.flink.api.common.serialization.SerializationSchema;

/** The builder methods of all sinks that speak Kafka's protocol. */
public abstract class RecordSinkBuilder<B extends RecordSinkBuilder<B>> extends SinkBuilder<B> {
  private Serializers serializers = Serializers.NONE;

  public B topic(String topic) {
    return set(KafkaOptions.TOPIC, topic);
  }

  /** Sends whole rows as JSON. */
  public B json() {
    return set(KafkaOptions.VALUE_FORMAT, KafkaOptions.ValueFormat.JSON);
  }

  public B keyColumns(String... columns) {
    return set(KafkaOptions.KEY_COLUMNS, String.join(",", columns));
  }

  /** Makes each value from the whole element, which must be of the schema's type. */
  public B valueSerializer(SerializationSchema<?> schema) {
    serializers = new Serializers(serializers.key(), schema);
    return self();
  }

  /** Makes each key from the whole element, which must be of the schema's type. */
  public B keySerializer(SerializationSchema<?> schema) {
    serializers = new Serializers(schema, serializers.value());
    return self();
  }

  public B exactlyOnce() {
    return set(KafkaOptions.GUARANTEE, KafkaOptions.Guarantee.EXACTLY_ONCE);
  }

  /** Sets a producer setting, by Kafka's own key. */
  public B producer(String key, String value) {
    return option("kafka." + key, value);
  }

  protected final Serializers serializers() {
    return serializers;
  }
}
