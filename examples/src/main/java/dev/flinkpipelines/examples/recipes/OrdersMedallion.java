package dev.flinkpipelines.examples.recipes;

import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.Pipeline;
import java.util.Map;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Keeps a topic's messages as they came, the valid orders among them, and each customer's total.
 */
public final class OrdersMedallion {
  private OrdersMedallion() {}

  /** Takes the brokers and a folder. */
  public static void main(String[] arguments) throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment();
    define(env, arguments[0], arguments[1]).run();
  }

  public static Pipeline define(StreamExecutionEnvironment env, String brokers, String folder) {
    KafkaSource<String> kafka =
        KafkaSource.<String>builder()
            .setBootstrapServers(brokers)
            .setTopics("orders")
            .setProperty("isolation.level", "read_committed")
            .setValueOnlyDeserializer(new SimpleStringSchema())
            .build();
    var pipeline = Pipeline.create("medallion", env);
    pipeline.storage(folder + "/storage").tables(folder + "/tables");

    pipeline.streamingTable("bronze", Map.of("pipelines.reset.allowed", "false"));
    pipeline.appendFlow("ingest", "bronze", env.fromSource(kafka, noWatermarks(), "orders"));

    String parse =
        """
        SELECT JSON_VALUE(`value`, '$.customer') AS customer,
          TRY_CAST(JSON_VALUE(`value`, '$.amount') AS DECIMAL(12, 2)) AS amount
        FROM bronze
        """;
    pipeline.streamingTable("silver");
    pipeline.appendFlow("clean", "silver", parse).expectOrDrop("priced", "amount > 0");

    pipeline.materializedView(
        "gold", "SELECT customer, SUM(amount) AS total FROM silver GROUP BY customer");
    return pipeline;
  }
}
