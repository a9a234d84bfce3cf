package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.delta.DeltaSink;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.RunnableWithException;

/**
 * Times a triggered run of three layers after 1% more rows have come, each engine from the start of
 * its JVM.
 */
final class NightlyTimes {
  private static final long ROWS = 2_000_000;
  private static final String SILVER =
      "SELECT *, amount * quantity AS revenue FROM bronze WHERE quantity > 1";
  private static final String GOLD =
      "SELECT country, type, COUNT(*) AS events, SUM(revenue) AS revenue FROM silver GROUP BY"
          + " country, type";

  private final Path folder;

  private NightlyTimes(Path folder) {
    this.folder = folder;
  }

  static void run(Spark checker, int rounds) throws Exception {
    Path folder = Files.createTempDirectory("nightly");
    try {
      new NightlyTimes(folder).race(checker, rounds);
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  private void race(Spark checker, int rounds) throws Exception {
    System.out.println("| Run | Ours, seconds | Spark, seconds | Ours is |\n|---|--:|--:|--:|");
    for (int night = 0; night <= rounds; night++) {
      Workload.open(
              new Cell(
                  "reference",
                  Datasets.REFERENCE,
                  Elements.ROW_DATA,
                  false,
                  1,
                  night == 0 ? ROWS : ROWS / 100))
          .run(
              folder.resolve("load-" + night),
              pipeline -> pipeline.createSink("out", DeltaSink.path(folder + "/landing").build()));
      double ours = seconds(this::runOurs);
      double theirs = seconds(this::runSpark);
      System.out.printf(
          Locale.ROOT,
          "| %s | %.1f | %.1f | %.1fx |%n",
          night == 0 ? "The first load" : "1% more",
          ours,
          theirs,
          theirs / ours);
    }
    for (String query :
        List.of(
            "SELECT COUNT(*) FROM delta.`%s/bronze`",
            "SELECT COUNT(*) FROM delta.`%s/silver`",
            "SELECT * FROM delta.`%s/gold` ORDER BY country, type")) {
      if (!checker
          .ask("sql", query.formatted(folder + "/ours"))
          .equals(checker.ask("sql", query.formatted(folder + "/spark")))) {
        throw new IllegalStateException("The engines differ in " + query);
      }
    }
  }

  private static double seconds(RunnableWithException work) throws Exception {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e9;
  }

  private void runOurs() throws Exception {
    Programs.run(
        NightlyJob.class,
        folder.resolve("ours.log"),
        List.of("-Xmx4g"),
        folder + "/landing",
        folder + "/ours",
        SILVER,
        GOLD);
  }

  private void runSpark() throws Exception {
    try (var spark = new Spark()) {
      spark.ask("nightly", folder + "/landing", folder + "/spark", SILVER, GOLD);
    }
  }
}
