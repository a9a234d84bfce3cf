package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * Times 100,000 upserts into ten million rows against Spark's MERGE, both with deletion vectors.
 */
final class UpsertTimes {
  private static final long ROWS = 10_000_000;
  private static final long CHANGES = 100_000;

  private UpsertTimes() {}

  static void run(Spark spark, int rounds) throws Exception {
    Path folder = Files.createTempDirectory("upserts");
    try {
      write(
          DeltaSink.path(folder + "/base")
              .maxRecordsPerFile(ROWS / 10)
              .option("delta.enableDeletionVectors", "true"),
          folder,
          ROWS,
          0,
          1,
          0);
      System.out.println("| Keys | Ours, seconds | Spark, seconds | Ours is |\n|---|--:|--:|--:|");
      race("recent", ROWS - CHANGES, 1, spark, folder, rounds);
      race("scattered", 0, ROWS / CHANGES, spark, folder, rounds);
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  private static void race(String keys, long first, long step, Spark spark, Path folder, int rounds)
      throws Exception {
    write(DeltaSink.path(folder + "/" + keys), folder, CHANGES, first, step, 1);
    List<Double> ours = new ArrayList<>();
    List<Double> theirs = new ArrayList<>();
    for (int round = 0; round <= rounds; round++) {
      ours.add(
          time(
              spark,
              folder,
              table -> write(DeltaSink.path(table).keys("id"), folder, CHANGES, first, step, 1)));
      theirs.add(
          time(
              spark,
              folder,
              table ->
                  spark.ask(
                      "sql",
                      "MERGE INTO delta.`%s` t USING delta.`%s/%s` s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
                          .formatted(table, folder, keys))));
    }
    // The first round is the warm-up.
    double our = Race.median(ours.subList(1, rounds + 1), Double::doubleValue);
    double their = Race.median(theirs.subList(1, rounds + 1), Double::doubleValue);
    System.out.printf(Locale.ROOT, "| %s | %.2f | %.2f | %.1fx |%n", keys, our, their, their / our);
  }

  private static double time(Spark spark, Path folder, ThrowingConsumer<String, Exception> upsert)
      throws Exception {
    String table = folder + "/" + UUID.randomUUID();
    FileUtils.copy(
        new org.apache.flink.core.fs.Path(folder + "/base"),
        new org.apache.flink.core.fs.Path(table),
        false);
    long start = System.nanoTime();
    upsert.accept(table);
    double seconds = (System.nanoTime() - start) / 1e9;
    String found =
        spark.ask(
            "sql", "SELECT COUNT(*) AS n, SUM(version) AS changed FROM delta.`" + table + "`");
    if (!found.equals("{\"n\":%d,\"changed\":%d}".formatted(ROWS, CHANGES))) {
      throw new IllegalStateException("The table holds " + found);
    }
    FileUtils.deleteDirectory(new File(table));
    return seconds;
  }

  private static void write(
      DeltaSink sink, Path folder, long rows, long first, long step, int version) throws Exception {
    StreamExecutionEnvironment env =
        Cluster.environment(new Configuration().set(CoreOptions.DEFAULT_PARALLELISM, 1));
    Pipeline pipeline = Pipeline.create("upserts", env).storage(folder + "/" + UUID.randomUUID());
    pipeline.createSink("out", sink.build());
    pipeline.appendFlow(
        "rows",
        "out",
        env.fromSequence(0, rows - 1)
            .map(
                index ->
                    Row.of(
                        first + index * step,
                        version,
                        "customer-" + index * 7919 % 100_000,
                        index * 0.37),
                Types.ROW_NAMED(
                    new String[] {"id", "version", "name", "balance"},
                    Types.LONG,
                    Types.INT,
                    Types.STRING,
                    Types.DOUBLE)));
    pipeline.run();
  }
}
