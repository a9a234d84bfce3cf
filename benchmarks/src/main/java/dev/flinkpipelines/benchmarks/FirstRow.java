package dev.flinkpipelines.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.util.FileUtils;

/**
 * Times one record from {@code main()} to its commit, each time in a new JVM with a local cluster.
 */
public final class FirstRow {
  private static final List<String> SINKS = List.of("ours", "FileSink");

  private FirstRow() {}

  public record Greeting(long id, String text) {}

  static void run(int rounds) throws Exception {
    Map<String, List<Long>> millis = new HashMap<>();
    for (int round = 0; round < rounds; round++) {
      for (String sink : SINKS) {
        Path folder = Files.createTempDirectory("first-row");
        String output =
            Programs.run(FirstRow.class, folder.resolve("log"), List.of(), sink, folder.toString());
        millis
            .computeIfAbsent(sink, _ -> new ArrayList<>())
            .add(Long.valueOf(output.lines().toList().getLast()));
        FileUtils.deleteDirectory(folder.toFile());
      }
    }
    System.out.println("| Sink | Median, ms | Fastest | Slowest |\n|---|--:|--:|--:|");
    for (String sink : SINKS) {
      List<Long> runs = requireNonNull(millis.get(sink));
      System.out.printf(
          Locale.ROOT,
          "| %s | %,.0f | %,d | %,d |%n",
          sink,
          Race.median(runs, Long::doubleValue),
          Collections.min(runs),
          Collections.max(runs));
    }
  }

  public static void main(String[] arguments) throws Exception {
    long start = System.nanoTime();
    boolean isOurs = arguments[0].equals("ours");
    File table = new File(arguments[1], "table");
    var committed =
        new FutureTask<>(() -> {
          while (!isCommitted(table, isOurs)) {
            Thread.sleep(5);
          }
          return (System.nanoTime() - start) / 1_000_000;
        });
    Thread.ofPlatform().daemon().start(committed);
    var env = StreamExecutionEnvironment.createLocalEnvironment(1);
    env.enableCheckpointing(2000);
    DataStream<Greeting> rows = env.fromData(new Greeting(1, "hello"));
    if (isOurs) {
      Pipeline pipeline = Pipeline.create("first", env).storage(arguments[1] + "/storage");
      pipeline.createSink("out", DeltaSink.path(table.getPath()).build());
      pipeline.appendFlow("rows", "out", rows);
      pipeline.run();
    } else {
      RowType columns = RowType.of(new BigIntType(), VarCharType.STRING_TYPE);
      env.configure(
          new Configuration()
              .set(
                  CheckpointingOptions.CHECKPOINTS_DIRECTORY, "file:" + arguments[1] + "/storage"));
      rows.<RowData>map(
              row -> GenericRowData.of(row.id(), StringData.fromString(row.text())),
              InternalTypeInfo.of(columns))
          .sinkTo(
              FileSink.forBulkFormat(
                      org.apache.flink.core.fs.Path.fromLocalFile(table),
                      DeltaContenders.parquet(columns))
                  .withBucketAssigner(new BasePathBucketAssigner<>())
                  .build());
      env.execute();
    }
    System.out.println(committed.get(1, TimeUnit.SECONDS));
    System.exit(0);
  }

  /** Our version 0 only creates the table. */
  private static boolean isCommitted(File table, boolean isOurs) {
    return isOurs
        ? new File(table, "_delta_log/" + "0".repeat(19) + "1.json").exists()
        : Stream.ofNullable(table.list())
            .flatMap(Stream::of)
            .anyMatch(name -> name.startsWith("part-"));
  }
}
