package dev.flinkpipelines.examples.recipes;

import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.Pipeline;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Mirrors PostgreSQL's orders, whose changes Debezium sends to Kafka, and keeps their history. */
public final class OrdersMirror {
  private OrdersMirror() {}

  /** Takes the brokers and a folder. */
  public static void main(String[] arguments) throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment();
    define(env, arguments[0], arguments[1]).run();
  }

  public static Pipeline define(StreamExecutionEnvironment env, String brokers, String folder) {
    KafkaSource<OrderChange> kafka =
        KafkaSource.<OrderChange>builder()
            .setBootstrapServers(brokers)
            .setTopics("shop.public.orders")
            .setValueOnlyDeserializer(new OrderChange.FromDebezium())
            .build();
    var pipeline = Pipeline.create("mirror", env);
    pipeline.storage(folder + "/storage").tables(folder + "/tables");
    var changes = pipeline.view("changes", env.fromSource(kafka, noWatermarks(), "debezium"));

    pipeline.streamingTable("orders");
    pipeline
        .autoCdcFlow("mirror", "orders", changes)
        .keys("id")
        .sequenceBy("lsn")
        .deleteWhen(change -> change.op().equals("d"))
        .truncateWhen(change -> change.op().equals("t"))
        .exceptColumns("op", "lsn");

    pipeline.streamingTable("history");
    pipeline
        .autoCdcFlow("versions", "history", changes.filter(change -> !change.op().equals("t")))
        .keys("id")
        .sequenceBy("lsn")
        .deleteWhen(change -> change.op().equals("d"))
        .exceptColumns("op", "lsn")
        .storedAsScdType(2);
    return pipeline;
  }
}
