package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSource;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;

/** Our side of {@link NightlyTimes}: one triggered run in a JVM of its own. */
public final class NightlyJob {
  private NightlyJob() {}

  /** Takes the table to read, the folder to work in, and the queries of silver and gold. */
  public static void main(String[] arguments) throws Exception {
    var settings =
        new Configuration()
            .set(RestOptions.BIND_ADDRESS, "127.0.0.1")
            .set(JobManagerOptions.BIND_HOST, "127.0.0.1")
            .set(TaskManagerOptions.BIND_HOST, "127.0.0.1");
    StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(2, settings);
    Pipeline pipeline =
        Pipeline.create("nightly", env).storage(arguments[1] + "/storage").tables(arguments[1]);
    pipeline.streamingTable("bronze");
    pipeline.appendFlow(
        "ingest",
        "bronze",
        env.fromSource(
            DeltaSource.of(Map.of("path", arguments[0]), Row.class),
            WatermarkStrategy.noWatermarks(),
            "landing"));
    pipeline.streamingTable("silver");
    pipeline.appendFlow("clean", "silver", arguments[2]);
    pipeline.materializedView("gold", arguments[3]);
    pipeline.runAvailable();
  }
}
