package dev.flinkpipelines.benchmarks;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * Runs contenders in turn on one cell, checks each run's output, and prints the medians.
 *
 * @param stage prepares the files of a workload, for contenders that read some
 */
record Race(List<Contender> contenders, ThrowingConsumer<Workload, Exception> stage) {
  private static final Duration WARM_UP = Duration.ofSeconds(1);
  private static final Duration FIRST_WARM_UP = Duration.ofSeconds(6);

  /** The JIT takes most of a core until it has compiled a contender, which is long on two cores. */
  private static final Set<String> WARM = new HashSet<>();

  private static final int WARM_UP_DIVISOR = 8;
  private static final int SMALL_CELL_FACTOR = 7;

  private record Sample(double seconds, double cpuSeconds, long bytes) {}

  static void printHeader() {
    System.out.println(
        "| Cell | Sink | Rows a second | Spread | CPU ns a row | Bytes a row | Ours is |\n"
            + "|---|---|--:|--:|--:|--:|--:|");
  }

  void run(Workload workload, int rounds) throws Exception {
    Cell cell = workload.cell();
    Map<Contender, List<Sample>> samples = new LinkedHashMap<>();
    Workload warmUp = workload.shrunk(WARM_UP_DIVISOR);
    stage.accept(warmUp);
    for (Contender contender : contenders) {
      samples.put(contender, new ArrayList<>());
      Duration least =
          WARM.add(contender.name() + contender.write().getClass()) ? FIRST_WARM_UP : WARM_UP;
      for (double spent = 0; spent < least.toSeconds(); ) {
        spent += time(contender, warmUp).seconds();
      }
    }
    stage.accept(workload);
    for (int round = 0;
        round < (cell.rows() <= 1000 ? rounds * SMALL_CELL_FACTOR : rounds);
        round++) {
      for (Map.Entry<Contender, List<Sample>> entry : samples.entrySet()) {
        entry.getValue().add(time(entry.getKey(), workload));
      }
    }
    double ours = median(samples.values().iterator().next(), Sample::seconds);
    samples.forEach((contender, runs) -> {
      double seconds = median(runs, Sample::seconds);
      DoubleSummaryStatistics range =
          runs.stream().mapToDouble(Sample::seconds).summaryStatistics();
      double bytes = median(runs, Sample::bytes) / cell.rows();
      System.out.printf(
          Locale.ROOT,
          "| %s | %s | %,.0f | %.0f%% | %,.0f | %s | %s |%n",
          cell.name(),
          contender.name(),
          cell.rows() / seconds,
          100 * (range.getMax() - range.getMin()) / seconds,
          1e9 * median(runs, Sample::cpuSeconds) / cell.rows(),
          bytes == 0 ? "" : String.format(Locale.ROOT, "%.1f", bytes),
          contender.role() == Contender.Role.PEER
              ? String.format(Locale.ROOT, "%.2fx", seconds / ours)
              : "");
    });
  }

  private static Sample time(Contender contender, Workload workload) throws Exception {
    Path folder = Files.createTempDirectory("benchmark");
    try {

      warmPageCache(folder, workload.bytes());
      long cpu = cpuNanos();
      long start = System.nanoTime();
      contender.write().run(workload, folder);
      double seconds = (System.nanoTime() - start) / 1e9;
      double cpuSeconds = (cpuNanos() - cpu) / 1e9;
      Contender.Output output = contender.check().read(workload, folder);
      if (output.tally().filter(tally -> !tally.equals(workload.expected())).isPresent()) {
        throw new IllegalStateException(
            contender.name() + " wrote " + output.tally().get() + ", not " + workload.expected());
      }
      return new Sample(seconds, cpuSeconds, output.bytes());
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  /**
   * A virtual machine may hand free memory back to its host, and the first write to such a page is
   * ten times slower. Which run met those pages would otherwise be luck.
   */
  private static void warmPageCache(Path folder, long size) throws IOException {
    byte[] block = new byte[1 << 20];
    Path scratch = folder.resolve("scratch");
    try (OutputStream out = Files.newOutputStream(scratch)) {
      for (long bytes = Math.min(size, 1L << 30); bytes > 0; bytes -= block.length) {
        out.write(block);
      }
    }
    Files.delete(scratch);
  }

  /** Counts this JVM and Spark's. */
  static long cpuNanos() {
    return Stream.concat(Stream.of(ProcessHandle.current()), ProcessHandle.current().children())
        .mapToLong(process -> process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos())
        .sum();
  }

  static <E> double median(List<E> samples, ToDoubleFunction<E> measure) {
    double[] sorted = samples.stream().mapToDouble(measure).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
