package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.testing.local.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs the benchmarks' other programs, whose start is part of their time. */
final class Programs {
  private Programs() {}

  /** Runs a program in a new JVM, and returns its output. */
  static String run(Class<?> program, Path log, List<String> options, String... arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(ChildJvm.java(), "-XX:+UseParallelGC"));
    command.addAll(options);
    command.addAll(
        List.of(
            "@" + System.getProperty("project.root") + "/.mvn/flink.options",
            "-cp",
            System.getProperty("java.class.path"),
            program.getName()));
    command.addAll(List.of(arguments));
    if (new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start()
            .waitFor()
        != 0) {
      throw new IllegalStateException(Files.readString(log));
    }
    return Files.readString(log);
  }
}
