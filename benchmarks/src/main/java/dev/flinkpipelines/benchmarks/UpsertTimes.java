package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.PipelineRun;
import dev.flinkpipelines.delta.DeltaSink;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.apache.flink.util.FileUtils;

/**
 * Times commits of 100,000 scattered upserts in a running job against Spark's MERGE, both with
 * deletion vectors. Our clock runs from the first row of a commit until the table has it.
 */
final class UpsertTimes {
  private static final int CHANGES = 100_000;
  private static final int WARM_UP = 15;

  /** Spark would take minutes over each merge into a larger table. */
  private static final long SPARKS_ROWS = 10_000_000;

  private static final int TIMED = 15;
  private static final TypeInformation<Account> TYPE = TypeInformation.of(Account.class);
  private static final BlockingQueue<Integer> DUE = new LinkedBlockingQueue<>();
  private static final Semaphore SENT = new Semaphore(0);

  private final Path folder;
  private final Accounts accounts;

  public record Account(long id, int version, String name, double balance) {}

  /** Ids are in no order, so that the range of no file rules a key out. */
  private record Accounts(long rows) implements Serializable {
    Account row(long index, int version) {
      return new Account(
          index * 0x9E3779B97F4A7C15L, version, "customer-" + index * 7919 % 100_000, index * 0.37);
    }

    /** Each round changes other rows, all over the table and in no order. */
    Account change(long number, int round) {
      return row(
          number * 7919 % CHANGES * (rows / CHANGES) + (round + number) % (rows / CHANGES), 1);
    }
  }

  private UpsertTimes(Path folder, Accounts accounts) {
    this.folder = folder;
    this.accounts = accounts;
  }

  static void run(Optional<Spark> spark, int rounds) throws Exception {
    System.out.printf("The heap is %d MB.%n%n", Runtime.getRuntime().maxMemory() >> 20);
    System.out.println(
        "| Rows | First commit, s | Warm, s | Spark, s | Ours is |\n" + "|--:|--:|--:|--:|--:|");
    for (long rows : List.of(SPARKS_ROWS, 10 * SPARKS_ROWS)) {
      Path folder = Files.createTempDirectory("upserts");
      try {
        new UpsertTimes(folder, new Accounts(rows)).race(spark, rounds);
      } finally {
        FileUtils.deleteDirectory(folder.toFile());
      }
    }
  }

  private void race(Optional<Spark> spark, int rounds) throws Exception {
    Accounts accounts = this.accounts;
    load("ours", accounts.rows(), index -> accounts.row(index, 0));
    if (accounts.rows() <= SPARKS_ROWS) {
      FileUtils.copy(
          new org.apache.flink.core.fs.Path(folder + "/ours"),
          new org.apache.flink.core.fs.Path(folder + "/theirs"),
          false);
    }
    List<Double> ours = upsert();
    double warm = Race.median(ours.subList(WARM_UP, ours.size()), Double::doubleValue);
    double theirs = Double.NaN;
    if (spark.isPresent()) {
      check(spark.get(), "ours", ours.size());
    }
    if (spark.isPresent() && accounts.rows() <= SPARKS_ROWS) {
      theirs =
          Race.median(merge(spark.get(), 1 + rounds).subList(1, 1 + rounds), Double::doubleValue);
      check(spark.get(), "theirs", 1 + rounds);
    }
    System.out.printf(
        Locale.ROOT,
        "| %,d | %.2f | %.2f | %.1f | %.0fx |%n",
        accounts.rows(),
        ours.getFirst(),
        warm,
        theirs,
        theirs / warm);
    System.err.println(
        "Each of our commits, in ms: "
            + ours.stream().map(seconds -> Math.round(seconds * 1000)).toList());
  }

  private List<Double> upsert() throws Exception {
    Accounts accounts = this.accounts;
    StreamExecutionEnvironment env = environment();
    var ticks =
        new DataGeneratorSource<>(
            tick -> tick, Long.MAX_VALUE, RateLimiterStrategy.perSecond(500), Types.LONG);
    Pipeline pipeline = pipeline(env, DeltaSink.path(folder + "/ours").keys("id"));
    pipeline.appendFlow(
        "rows",
        "out",
        env.fromSource(ticks, WatermarkStrategy.noWatermarks(), "ticks")
            .flatMap(
                (Long _, Collector<Account> out) -> {
                  Integer round = DUE.poll();
                  if (round != null) {
                    LongStream.range(0, CHANGES)
                        .forEach(number -> out.collect(accounts.change(number, round)));
                    SENT.release();
                  }
                },
                TYPE));
    List<Double> seconds = new ArrayList<>();
    try (PipelineRun run = pipeline.start()) {
      JobID job = run.job().orElseThrow().getJobID();
      Cluster.awaitRunning(job);
      long version = 0;
      while (Files.exists(logEntry(version))) {
        version++;
      }
      for (int round = 0; round < WARM_UP + TIMED; round++) {
        long start = System.nanoTime();
        DUE.add(round);
        SENT.acquire();
        Cluster.checkpoint(job);
        version = awaitCommit(version) + 1;
        seconds.add((System.nanoTime() - start) / 1e9);
      }
    }
    return seconds;
  }

  /** Returns the next version that is not a compaction. */
  private long awaitCommit(long from) throws Exception {
    for (long version = from; ; version++) {
      while (!Files.exists(logEntry(version))) {
        Thread.sleep(2);
      }
      if (Files.readString(logEntry(version)).contains("{\"txn\":")) {
        return version;
      }
    }
  }

  private Path logEntry(long version) {
    return folder.resolve("ours/_delta_log/%020d.json".formatted(version));
  }

  private List<Double> merge(Spark spark, int rounds) throws Exception {
    Accounts accounts = this.accounts;
    List<Double> seconds = new ArrayList<>();
    for (int round : IntStream.range(0, rounds).toArray()) {
      load("changes" + round, CHANGES, number -> accounts.change(number, round));
      long start = System.nanoTime();
      spark.ask(
          "sql",
          "MERGE INTO delta.`%1$s/theirs` t USING delta.`%1$s/changes%2$d` s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
              .formatted(folder, round));
      seconds.add((System.nanoTime() - start) / 1e9);
    }
    return seconds;
  }

  private void check(Spark spark, String table, long commits) throws IOException {
    String found =
        spark.ask(
            "sql",
            "SELECT COUNT(*) AS n, SUM(version) AS changed FROM delta.`%s/%s`"
                .formatted(folder, table));
    if (!found.equals("{\"n\":%d,\"changed\":%d}".formatted(accounts.rows(), commits * CHANGES))) {
      throw new IllegalStateException("The table '" + table + "' holds " + found);
    }
  }

  private void load(String table, long rows, MapFunction<Long, Account> row) throws Exception {
    StreamExecutionEnvironment env = environment();
    Pipeline pipeline =
        pipeline(
            env,
            DeltaSink.path(folder + "/" + table).option("delta.enableDeletionVectors", "true"));
    pipeline.appendFlow("rows", "out", env.fromSequence(0, rows - 1).map(row, TYPE));
    pipeline.run();
  }

  private Pipeline pipeline(StreamExecutionEnvironment env, DeltaSink sink) {
    Pipeline pipeline = Pipeline.create("upserts", env).storage(folder + "/" + UUID.randomUUID());
    pipeline.createSink("out", sink.build());
    return pipeline;
  }

  private static StreamExecutionEnvironment environment() {
    return Cluster.environment(
        new Configuration()
            .set(CoreOptions.DEFAULT_PARALLELISM, 2)
            .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofDays(1)));
  }
}
