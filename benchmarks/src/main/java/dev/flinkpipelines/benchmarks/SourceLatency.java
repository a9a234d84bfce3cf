package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.delta.DeltaSource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Times how long a commit on local disk takes to reach an idle reader. */
final class SourceLatency {
  private static final int COMMITS = 20;
  private static final BlockingQueue<Long> ARRIVALS = new LinkedBlockingQueue<>();

  private SourceLatency() {}

  static void run(Path folder) throws Exception {
    String table = folder.resolve("latency").toString();
    commit(table, folder);
    StreamExecutionEnvironment env = environment();
    env.fromSource(
            DeltaSource.of(Map.of("path", table), Long.class),
            WatermarkStrategy.noWatermarks(),
            "table")
        .filter(_ -> ARRIVALS.add(System.currentTimeMillis()));
    JobClient reader = env.executeAsync();
    ARRIVALS.take();
    List<Long> millis = new ArrayList<>();
    for (int version = 2; version < 2 + COMMITS; version++) {
      Thread.sleep(ThreadLocalRandom.current().nextInt(200));
      commit(table, folder);
      millis.add(
          ARRIVALS.take()
              - Files.getLastModifiedTime(
                      Path.of(table, "_delta_log", "%020d.json".formatted(version)))
                  .toMillis());
    }
    reader.cancel().get();
    System.out.printf(
        Locale.ROOT,
        "%nOf %d commits, the median reached an idle reader in %.0f ms and the slowest in %d ms.%n",
        COMMITS,
        Race.median(millis, Long::doubleValue),
        Collections.max(millis));
  }

  private static StreamExecutionEnvironment environment() {
    return Cluster.environment(new Configuration().set(CoreOptions.DEFAULT_PARALLELISM, 1));
  }

  private static void commit(String table, Path folder) throws Exception {
    StreamExecutionEnvironment env = environment();
    Pipeline pipeline = Pipeline.create("latency", env).storage(folder + "/" + UUID.randomUUID());
    pipeline.createSink("out", DeltaSink.path(table).build());
    pipeline.appendFlow("rows", "out", env.fromData(1L));
    pipeline.run();
  }
}
