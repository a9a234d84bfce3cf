package dev.flinkpipelines.kafka;

import dev.flinkpipelines.spi.SinkFormat;

/** Builds a sink of format {@code kafka}. {@code docs/kafka.md} describes each option. */
public final class KafkaSink extends RecordSinkBuilder<KafkaSink> {
  private KafkaSink() {}

  /** Starts a sink for brokers given as {@code host:port}, separated by commas. */
  public static KafkaSink servers(String servers) {
    return new KafkaSink().set(KafkaOptions.SERVERS, servers);
  }

  @Override
  protected SinkFormat format() {
    return new KafkaFormat(serializers());
  }
}
