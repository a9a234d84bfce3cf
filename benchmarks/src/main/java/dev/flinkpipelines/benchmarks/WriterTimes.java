package dev.flinkpipelines.benchmarks;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Locale;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.results.ScalarResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs {@link Writers}, and prints each one's time, CPU and allocation a row. */
public final class WriterTimes {
  private static final String CPU = "cpu.norm";
  private static final String ALLOCATION = "gc.alloc.rate.norm";

  private WriterTimes() {}

  static void run(List<Cell> cells, String writers) throws RunnerException {
    var options =
        new OptionsBuilder()
            .include(Writers.class.getName() + "\\.(" + writers + ")")
            .param("cell", cells.stream().map(Cell::name).toArray(String[]::new))
            .jvmArgsAppend("-Xms2g", "-Xmx2g")
            .addProfiler(GCProfiler.class)
            .addProfiler(Cpu.class.getName())
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    System.out.println(
        "| Cell | Writer | ns a row | CPU ns a row | Bytes allocated a row |\n"
            + "|---|---|--:|--:|--:|");
    for (RunResult run : new Runner(options).run()) {
      System.out.printf(
          Locale.ROOT,
          "| %s | %s | %,.0f | %,.0f | %,.0f |%n",
          run.getParams().getParam("cell"),
          run.getPrimaryResult().getLabel(),
          run.getPrimaryResult().getScore(),
          requireNonNull(run.getSecondaryResults().get(CPU)).getScore(),
          requireNonNull(run.getSecondaryResults().get(ALLOCATION)).getScore());
    }
  }

  /** Counts the CPU time of the whole JVM, and so of helper threads and the collector too. */
  public static final class Cpu implements InternalProfiler {
    private long start;

    @Override
    public String getDescription() {
      return "CPU time an operation";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
      start = Race.cpuNanos();
    }

    @Override
    public List<ScalarResult> afterIteration(
        BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
      double nanos = (double) (Race.cpuNanos() - start);
      return List.of(
          new ScalarResult(
              CPU, nanos / result.getMetadata().getAllOps(), "ns/op", AggregationPolicy.AVG));
    }
  }
}
