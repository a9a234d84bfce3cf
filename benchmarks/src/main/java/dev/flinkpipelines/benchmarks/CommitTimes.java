package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.internal.commit.Epoch;
import dev.flinkpipelines.internal.commit.EpochFormat;
import dev.flinkpipelines.internal.commit.EpochId;
import dev.flinkpipelines.internal.commit.EpochTarget;
import dev.flinkpipelines.internal.commit.TargetState;
import dev.flinkpipelines.internal.commit.WriteProtocol;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.model.Formats;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.TaskInfoImpl;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.functions.util.RuntimeUDFContext;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.util.FileUtils;

/**
 * Times what the commit operator does between a checkpoint's completion and the rows being visible,
 * on local disk, as a table grows to 5,000 versions and 50,000 files.
 */
final class CommitTimes {
  private static final int FILES_PER_COMMIT = 10;
  private static final int FIRST_MARK = 100;
  private static final int WINDOW = 40;

  /**
   * Measured commits come as checkpoints would. Back to back, they would outrun the log's upkeep.
   */
  private static final Duration PACE = Duration.ofSeconds(1);

  private CommitTimes() {}

  static void run(Optional<Spark> spark) throws Exception {
    System.out.println(
        "| Committer | Versions | Files | Median ms | Slowest ms |\n|---|--:|--:|--:|--:|");
    for (List<Integer> marks : List.of(List.of(-500), List.of(FIRST_MARK, 5000))) {
      Path folder = Files.createTempDirectory("commits");
      SinkSpec sink = DeltaSink.path(folder.toString()).maxRecordsPerFile(1).build();
      var formats = new Formats();
      var flow =
          new BoundFlow<>(
              "rows",
              "out",
              sink.format(),
              formats.parse(sink, problem -> {}),
              Types.LONG,
              false,
              FlowIdentity.fresh("commits", "rows"),
              formats);
      commit(((EpochFormat) sink.format()).protocol(flow), flow.resolveOptions(), marks);
      FileUtils.deleteDirectory(folder.toFile());
    }
    if (spark.isPresent()) {
      sparkCommits(spark.get());
    }
  }

  /** Prints the times of the commits just before each mark. A negative mark is a warm-up. */
  private static <M> void commit(
      WriteProtocol<Long, M> protocol, SinkOptions options, List<Integer> marks) throws Exception {
    RuntimeContext task =
        new RuntimeUDFContext(
            new TaskInfoImpl("commits", 1, 0, 1, 0),
            CommitTimes.class.getClassLoader(),
            new ExecutionConfig(),
            Map.of(),
            Map.of(),
            UnregisteredMetricsGroup.createOperatorMetricGroup());
    List<Double> millis = new ArrayList<>();
    try (MessageWriter<Long, M> writer = protocol.openWriter(options, task);
        EpochTarget<M> target = protocol.openTarget(options, task)) {
      var known = new TargetState.Recorded(null, "");
      for (int version = 1; version <= Math.abs(marks.getLast()); version++) {
        for (long row = 0; row < FILES_PER_COMMIT; row++) {
          writer.write(row);
        }
        var epoch = new Epoch<>("writer", new EpochId(version, 0), List.of(writer.flush()), false);
        if (isNearMark(version, marks)) {
          Thread.sleep(PACE.toMillis());
        }
        long start = System.nanoTime();
        target.inspect(epoch.writerId(), known);
        known = new TargetState.Recorded(epoch.id(), target.commit(epoch).orElseThrow());
        millis.add((System.nanoTime() - start) / 1e6);
        if (marks.contains(version)) {
          print("ours", version, millis);
        }
      }
    }
  }

  /** Pacing starts ten commits early, so that the upkeep has caught up. */
  private static boolean isNearMark(int version, List<Integer> marks) {
    return marks.stream().anyMatch(mark -> version <= mark && version > mark - WINDOW - 10);
  }

  /**
   * Spark does not time its commit apart, so this is a whole one-row append less the same into
   * plain Parquet.
   */
  private static void sparkCommits(Spark spark) throws IOException {
    String table = "delta.`" + Files.createTempDirectory("commits") + "`";
    spark.ask("sql", "CREATE TABLE " + table + " (value BIGINT) USING delta");
    spark.ask("sql", "CREATE TABLE plain (value BIGINT) USING parquet");
    List<Double> millis = new ArrayList<>();
    for (int version = 1; version <= FIRST_MARK; version++) {
      long start = System.nanoTime();
      spark.ask("sql", "INSERT INTO " + table + " VALUES (1)");
      long middle = System.nanoTime();
      spark.ask("sql", "INSERT INTO plain VALUES (1)");
      millis.add((2 * middle - start - System.nanoTime()) / 1e6);
    }
    print("Spark", millis.size(), millis);
  }

  private static void print(String committer, int versions, List<Double> millis) {
    List<Double> last =
        millis.subList(millis.size() - WINDOW, millis.size()).stream().sorted().toList();
    System.out.printf(
        Locale.ROOT,
        "| %s | %,d | %,d | %.1f | %.1f |%n",
        committer,
        versions,
        committer.equals("ours") ? versions * FILES_PER_COMMIT : versions,
        last.get(WINDOW / 2),
        last.get(WINDOW - 1));
  }
}
