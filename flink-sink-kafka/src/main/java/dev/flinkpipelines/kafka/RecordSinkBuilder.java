package dev.flinkpipelines.kafka;

import dev.flinkpipelines.kafka.internal.producer.KafkaOptions;
import dev.flinkpipelines.spi.SinkBuilder;
import dev.flinkpipelines.spi.SinkFormat;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.jspecify.annotations.Nullable;

/** The builder methods of all sinks that speak Kafka's protocol. */
public abstract class RecordSinkBuilder<B extends RecordSinkBuilder<B>> extends SinkBuilder<B> {
  private @Nullable SerializationSchema<?> keys;
  private @Nullable SerializationSchema<?> values;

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

  /**
   * Sends each single value as a header of its column's name, and each map or list of pairs as its
   * entries.
   */
  public B headerColumns(String... columns) {
    return set(KafkaOptions.HEADER_COLUMNS, String.join(",", columns));
  }

  public B topicColumn(String column) {
    return set(KafkaOptions.TOPIC_COLUMN, column);
  }

  public B partitionColumn(String column) {
    return set(KafkaOptions.PARTITION_COLUMN, column);
  }

  /** Makes each value from the whole element, which must be of the schema's type. */
  public B valueSerializer(SerializationSchema<?> schema) {
    values = schema;
    return self();
  }

  /** Makes each key from the whole element, which must be of the schema's type. */
  public B keySerializer(SerializationSchema<?> schema) {
    keys = schema;
    return self();
  }

  public B exactlyOnce() {
    return set(KafkaOptions.GUARANTEE, KafkaOptions.Guarantee.EXACTLY_ONCE);
  }

  /** Sets a producer setting, by Kafka's own key. */
  public B producer(String key, String value) {
    return option("kafka." + key, value);
  }

  @Override
  protected final SinkFormat format() {
    return format(keys, values);
  }

  /** Returns the format, with the serializers that were given. */
  protected abstract SinkFormat format(
      @Nullable SerializationSchema<?> key, @Nullable SerializationSchema<?> value);
}
