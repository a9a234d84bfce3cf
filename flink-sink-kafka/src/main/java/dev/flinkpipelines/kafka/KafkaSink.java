package dev.flinkpipelines.kafka;

import dev.flinkpipelines.kafka.internal.KafkaFormat;
import dev.flinkpipelines.kafka.internal.producer.KafkaOptions;
import dev.flinkpipelines.kafka.internal.producer.Serializers;
import dev.flinkpipelines.spi.SinkFormat;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.jspecify.annotations.Nullable;

/** Builds a sink of format {@code kafka}. {@code docs/kafka.md} describes each option. */
public final class KafkaSink extends RecordSinkBuilder<KafkaSink> {
  private KafkaSink() {}

  /** Starts a sink for brokers given as {@code host:port}, separated by commas. */
  public static KafkaSink servers(String servers) {
    return new KafkaSink().set(KafkaOptions.SERVERS, servers);
  }

  @Override
  protected SinkFormat format(
      @Nullable SerializationSchema<?> key, @Nullable SerializationSchema<?> value) {
    return new KafkaFormat(new Serializers(key, value));
  }
}
