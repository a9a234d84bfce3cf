package dev.flinkpipelines.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.Pipeline;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Times a pipeline from its first declaration to Flink's job graph, as flows are added. */
final class CompileTimes {
  private static final int RUNS = 15;

  private CompileTimes() {}

  static void run() {
    IntStream.range(0, RUNS).forEach(_ -> millis(200));
    System.out.println("| Flows | Milliseconds | A flow |\n|--:|--:|--:|");
    for (int flows : List.of(25, 50, 100, 200, 400)) {
      double millis =
          Race.median(
              IntStream.range(0, RUNS).mapToObj(_ -> millis(flows)).toList(), Double::doubleValue);
      System.out.printf(Locale.ROOT, "| %d | %.0f | %.2f |%n", flows, millis, millis / flows);
    }
  }

  private static double millis(int flows) {
    long start = System.nanoTime();
    StreamExecutionEnvironment env = Cluster.environment(new Configuration());
    Pipeline pipeline = Pipeline.create("many", env);
    DataStream<Long> numbers = pipeline.view("numbers", env.fromSequence(0, 1));
    for (int flow = 0; flow < flows; flow++) {
      pipeline.createSink("sink" + flow, "delta", Map.of("path", "/tables/" + flow));
      pipeline.appendFlow("flow" + flow, "sink" + flow, numbers.filter(number -> number > 0));
    }
    pipeline.compile();
    requireNonNull(env.getStreamGraph().getJobGraph());
    return (System.nanoTime() - start) / 1e6;
  }
}
