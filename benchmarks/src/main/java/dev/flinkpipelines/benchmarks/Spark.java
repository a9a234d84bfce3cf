package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.testing.local.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.util.FileUtils;

/**
 * Spark Structured Streaming in a JVM of its own. It cannot read our heap, so it reads the same
 * rows from Parquet files; its discarding run shows what that costs.
 */
final class Spark implements AutoCloseable {
  private final ChildJvm process;
  private final Path input;

  Spark() throws IOException {
    process = ChildJvm.spark(Path.of(System.getProperty("project.root")), "SparkPeer");
    input = Files.createTempDirectory("spark-input");
  }

  Contender discard() {
    return new Contender(
        "Spark, discarding",
        Contender.Role.CONTEXT,
        (workload, folder) -> stream(workload, folder, "noop", "", ""),
        (workload, folder) -> Contender.Output.NONE);
  }

  /** Writes a workload's rows to files. Call it off the clock. */
  void stage(Workload workload) throws Exception {
    FileUtils.cleanDirectory(input.toFile());
    workload.run(
        input,
        pipeline ->
            pipeline.createSink("out", DeltaSink.path(DeltaContenders.table(input)).build()));
    FileUtils.deleteDirectory(new File(DeltaContenders.table(input), "_delta_log"));
  }

  String stream(Workload workload, Path folder, String sink, String target, String detail)
      throws IOException {
    return ask(
        "stream",
        DeltaContenders.table(input),
        Integer.toString(workload.cell().parallelism()),
        folder.resolve("checkpoint").toString(),
        sink,
        target,
        detail);
  }

  String ask(String... command) throws IOException {
    return String.join("", process.ask(String.join("\t", command)));
  }

  @Override
  public void close() throws IOException {
    process.close();
    FileUtils.deleteDirectory(input.toFile());
  }
}
