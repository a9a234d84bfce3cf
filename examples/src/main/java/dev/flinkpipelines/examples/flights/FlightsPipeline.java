package dev.flinkpipelines.examples.flights;

import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.Pipeline;
import java.util.Map;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The pipeline that the README shows. */
final class FlightsPipeline {
  private FlightsPipeline() {}

  static Pipeline define(
      StreamExecutionEnvironment env, Source<Flight, ?, ?> source, String output, String brokers) {
    var pipeline = Pipeline.create("flights", env).storage(output + "/pipeline").tables(output);

    pipeline.streamingTable("bronze", Map.of("partitionBy", "month"));
    pipeline.appendFlow("ingest", "bronze", env.fromSource(source, noWatermarks(), "flights"));

    pipeline.streamingTable("silver");
    pipeline
        .appendFlow("clean", "silver", pipeline.readStream("bronze", Flight.class))
        .expectOrDrop("moved", flight -> flight.distance() > 0);

    pipeline.materializedView(
        "gold", "SELECT origin, AVG(delay) AS delay FROM silver GROUP BY origin");

    pipeline.createSink(
        "alerts",
        "kafka",
        Map.of("kafka.bootstrap.servers", brokers, "topic", "late", "value.format", "json"));
    pipeline.appendFlow("late", "alerts", "SELECT * FROM silver WHERE delay > 60");
    return pipeline;
  }
}
