package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.MicroBatch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import org.apache.flink.util.FileUtils;

/** Times a handler that waits on I/O, by its number of shards. */
final class ShardTimes {
  private static final long ROWS = 80_000;
  private static final int ROWS_A_CALL = 100;
  private static final Duration CALL = Duration.ofMillis(20);
  private static final Tally.Counter SEEN = new Tally.Counter();

  private ShardTimes() {}

  static void run() throws Exception {
    Workload workload =
        Workload.open(new Cell("shards", Datasets.REFERENCE, Elements.RECORD, false, 2, ROWS));
    seconds(workload, 8);
    System.out.println("| Shards | Rows a second | Gain |\n|--:|--:|--:|");
    double single = 0;
    for (int shards = 1; shards <= 8; shards *= 2) {
      double seconds = seconds(workload, shards);
      single = shards == 1 ? seconds : single;
      System.out.printf(
          Locale.ROOT, "| %d | %,.0f | %.1fx |%n", shards, ROWS / seconds, single / seconds);
    }
  }

  private static double seconds(Workload workload, int shards) throws Exception {
    Path folder = Files.createTempDirectory("shards");
    long start = System.nanoTime();
    workload.run(
        folder,
        pipeline ->
            pipeline
                .foreachBatchSink("out", Object.class, ShardTimes::send)
                .parallelism(shards)
                .keyBy("user_id"));
    double seconds = (System.nanoTime() - start) / 1e9;
    FileUtils.deleteDirectory(folder.toFile());
    if (!SEEN.take().equals(workload.expected())) {
      throw new IllegalStateException(shards + " shards did not handle each row once");
    }
    return seconds;
  }

  private static void send(MicroBatch<Object> batch) throws InterruptedException {
    SEEN.addAll(batch);
    Thread.sleep(CALL.multipliedBy(Math.ceilDiv(batch.size(), ROWS_A_CALL)));
  }
}
