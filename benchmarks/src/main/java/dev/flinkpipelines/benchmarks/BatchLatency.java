package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.Pipeline;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;

/** Times rows from the source to a foreach-batch handler, at about a thousand a second. */
final class BatchLatency {
  private static final Duration EVERY = Duration.ofSeconds(1);
  private static final Duration CHECKPOINTS = Duration.ofMillis(700);
  private static final int ROWS = 10_000;
  private static final LongSummaryStatistics MILLIS = new LongSummaryStatistics();

  private BatchLatency() {}

  static void run() throws Exception {
    Path folder = Files.createTempDirectory("latency");
    StreamExecutionEnvironment env =
        Cluster.environment(
            new Configuration()
                .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, CHECKPOINTS)
                .set(CoreOptions.DEFAULT_PARALLELISM, 1));
    Pipeline pipeline = Pipeline.create("latency", env).storage(folder.toString());
    pipeline
        .foreachBatchSink(
            "out",
            Long.class,
            batch -> batch.forEach(born -> MILLIS.accept((System.nanoTime() - born) / 1_000_000)))
        .every(EVERY);
    pipeline.appendFlow(
        "rows",
        "out",
        env.fromSequence(1, ROWS)
            .map(_ -> {
              Thread.sleep(1);
              return System.nanoTime();
            }));
    pipeline.run();
    FileUtils.deleteDirectory(folder.toFile());
    System.out.printf(
        Locale.ROOT,
        "%nWith batches every %d ms and checkpoints every %d ms, a row waited %.0f ms on average"
            + " and %d ms at most.%n",
        EVERY.toMillis(),
        CHECKPOINTS.toMillis(),
        MILLIS.getAverage(),
        MILLIS.getMax());
  }
}
