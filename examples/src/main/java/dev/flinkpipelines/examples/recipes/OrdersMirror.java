package dev.flinkpipelines.examples.recipes;

import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.Pipeline;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Keeps a table equal to PostgreSQL's orders, whose changes Debezium sends to Kafka. */
public final class OrdersMirror {
  private OrdersMirror() {}

  public static void define(
      Pipeline pipeline, StreamExecutionEnvironment env, String brokers, String lake) {
    KafkaSource<OrderChange> kafka =
        KafkaSource.<OrderChange>builder()
            .setBootstrapServers(brokers)
            .setTopics("shop.public.orders")
            .setValueOnlyDeserializer(new OrderChange.FromDebezium())
            .build();
    pipeline.tables(lake);

    pipeline.streamingTable("orders");
    pipeline
        .autoCdcFlow("mirror", "orders", env.fromSource(kafka, noWatermarks(), "debezium"))
        .keys("id")
        .sequenceBy("lsn")
        .deleteWhen(change -> change.op().equals("d"))
        .truncateWhen(change -> change.op().equals("t"))
        .exceptColumns("op", "lsn");
  }
}
