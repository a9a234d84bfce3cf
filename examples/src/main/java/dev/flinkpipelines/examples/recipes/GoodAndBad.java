package dev.flinkpipelines.examples.recipes;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.kafka.KafkaSink;
import java.util.Map;

/** Good rows to Delta, exactly once, and bad rows to Kafka, at least once. */
public final class GoodAndBad {
  private GoodAndBad() {}

  public static void addSink(Pipeline pipeline, String table, String brokers, String topic) {
    pipeline.foreachBatchSink(
        "split",
        Order.class,
        batch -> {
          batch
              .filter(order -> order.amount() >= 0)
              .writeTo("good", "delta", Map.of("path", table));
          batch
              .filter(order -> order.amount() < 0)
              .writeTo("bad", KafkaSink.servers(brokers).topic(topic).json().build());
        });
  }
}
