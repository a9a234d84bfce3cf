package dev.flinkpipelines.examples.flights;

import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.Pipeline;
import java.util.Map;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The pipeline that the README shows. */
final class FlightsPipeline {
  private FlightsPipeline() {}

  static Pipeline define(
      StreamExecutionEnvironment env, Source<Flight, ?, ?> source, String output, String brokers) {
    var pipeline = Pipeline.create("flights", env).storage(output + "/pipeline");

    pipeline.createSink(
        "lake", "delta", Map.of("path", output + "/flights", "partitionBy", "month"));
    pipeline.createSink(
        "alerts",
        "kafka",
        Map.of("kafka.bootstrap.servers", brokers, "topic", "late", "value.format", "json"));

    DataStream<Flight> flights =
        pipeline.view("flights", env.fromSource(source, noWatermarks(), "flights"));
    pipeline.appendFlow("archive", "lake", flights);
    pipeline.appendFlow("late", "alerts", flights.filter(flight -> flight.delay() > 60));
    return pipeline;
  }
}
