package dev.flinkpipelines.examples.recipes;

import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.Pipeline;
import java.util.Map;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Keeps a topic's lines as they came, the valid orders among them, and each customer's total. */
public final class OrdersMedallion {
  private OrdersMedallion() {}

  public static void define(
      Pipeline pipeline,
      StreamExecutionEnvironment env,
      String brokers,
      String topic,
      String lake) {
    KafkaSource<String> kafka =
        KafkaSource.<String>builder()
            .setBootstrapServers(brokers)
            .setTopics(topic)
            .setProperty("isolation.level", "read_committed")
            .setValueOnlyDeserializer(new SimpleStringSchema())
            .build();
    pipeline.tables(lake);

    pipeline.streamingTable("bronze", Map.of("pipelines.reset.allowed", "false"));
    pipeline.appendFlow("ingest", "bronze", env.fromSource(kafka, noWatermarks(), "orders"));

    pipeline.streamingTable("silver");
    pipeline
        .appendFlow(
            "clean", "silver", pipeline.readStream("bronze", String.class).map(Order::parse))
        .expectOrDrop("priced", order -> order.amount() > 0);

    pipeline.materializedView(
        "gold", "SELECT customer, SUM(amount) AS total FROM silver GROUP BY customer");
  }
}
