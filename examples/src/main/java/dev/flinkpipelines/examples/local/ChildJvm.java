package dev.flinkpipelines.examples.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A program in a JVM of its own, for one whose libraries clash with Flink's. It prints {@code
 * ready}, and answers each line of input with {@code row ...} lines and then {@code done} or {@code
 * failed ...}. It ends when its input closes.
 */
public final class ChildJvm implements AutoCloseable {
  private final Process process;
  private final BufferedReader replies;
  private final Path log;

  /** Starts a class of one of this project's modules, which must have been built. */
  public ChildJvm(Path module, Path workingFolder, List<String> arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                java(),
                "-cp",
                module.resolve("target/classes").toAbsolutePath()
                    + File.pathSeparator
                    + Files.readString(module.resolve("target/classpath"))));
    command.addAll(arguments);
    log = workingFolder.resolve("stderr.log");
    process =
        new ProcessBuilder(command)
            .directory(workingFolder.toFile())
            .redirectError(log.toFile())
            .start();
    replies = process.inputReader(UTF_8);
    while (!readLine().equals("ready")) {
      // Log lines.
    }
  }

  /** Starts a class of the module {@code test-spark}. */
  public static ChildJvm spark(Path projectRoot, String mainClass, String... options)
      throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of("-Xmx4g", "-XX:+UseParallelGC", "-Duser.timezone=UTC"));
    Stream.of(
            "sun.nio.ch",
            "java.nio",
            "java.lang",
            "java.lang.invoke",
            "java.util",
            "sun.util.calendar")
        .forEach(name -> arguments.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
    arguments.addAll(List.of(options));
    arguments.add("dev.flinkpipelines.testing.spark." + mainClass);
    return new ChildJvm(
        projectRoot.resolve("test-spark"), Files.createTempDirectory("spark"), arguments);
  }

  /** Returns the launcher of this JVM. */
  public static String java() {
    return Path.of(System.getProperty("java.home"), "bin", "java").toString();
  }

  public synchronized List<String> ask(String line) throws IOException {
    process.outputWriter(UTF_8).append(line.replace('\n', ' ')).append('\n').flush();
    List<String> rows = new ArrayList<>();
    for (String reply = readLine(); !reply.equals("done"); reply = readLine()) {
      if (reply.startsWith("failed ")) {
        throw new IOException(reply);
      } else if (reply.startsWith("row ")) {
        rows.add(reply.substring("row ".length()));
      }
    }
    return rows;
  }

  private String readLine() throws IOException {
    String line = replies.readLine();
    if (line == null) {
      throw new EOFException("The child JVM has ended. Its log is " + log);
    }
    return line;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
