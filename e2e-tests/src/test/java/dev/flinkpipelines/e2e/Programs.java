package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.flinkpipelines.testing.local.ChildJvm;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs other programs. Those of the profile {@code interop} are looked up on the PATH. */
final class Programs {
  static final String FLINK_OPTIONS = "@" + Path.of("../.mvn/flink.options").toAbsolutePath();

  private Programs() {}

  /** Returns the output of a program that must succeed. */
  static String run(String... command) throws IOException, InterruptedException {
    Path errors = Files.createTempFile("stderr", ".log");
    Path output = Files.createTempFile("stdout", ".log");
    Process process =
        new ProcessBuilder(command)
            .redirectError(errors.toFile())
            .redirectOutput(output.toFile())
            .start();
    try {
      int status = process.waitFor();
      assertThat(status)
          .as("%s failed:%n%s%s", command[0], Files.readString(output), Files.readString(errors))
          .isZero();
      return Files.readString(output);
    } finally {
      process.destroyForcibly();
      Files.delete(errors);
      Files.delete(output);
    }
  }

  /** Returns the command that runs a main class of the tests in a JVM of its own. */
  static String[] java(List<String> options, Class<?> main, String... arguments) {
    return Stream.of(
            List.of(
                ChildJvm.java(),
                "-XX:+UseSerialGC",
                FLINK_OPTIONS,
                "-cp",
                System.getProperty("java.class.path")),
            options,
            List.of(main.getName()),
            List.of(arguments))
        .flatMap(List::stream)
        .toArray(String[]::new);
  }

  static String python(String script, String... arguments)
      throws IOException, InterruptedException {
    // Arrow's threads may still hold Python objects, and can then abort an orderly exit.
    String exiting = script + "\nimport os; os._exit(0)";
    return run(
        Stream.concat(Stream.of("python3", "-u", "-c", exiting), Stream.of(arguments))
            .toArray(String[]::new));
  }

  /**
   * Waits until a server listens. Its start competes with the other tests for the cores, so only
   * its end, or minutes of silence, count as failure. Both show its log.
   */
  static void awaitPort(Process server, int port, Path log) throws IOException {
    long deadline = System.nanoTime() + Duration.ofMinutes(4).toNanos();
    await()
        .forever()
        .pollInSameThread()
        .until(() -> listens(port) || !server.isAlive() || System.nanoTime() > deadline);
    if (!listens(port)) {
      throw new AssertionError(
          "The server %s listening on port %d:%n%s"
              .formatted(
                  server.isAlive() ? "is not" : "ended without",
                  port,
                  Files.readString(log, ISO_8859_1)));
    }
  }

  private static boolean listens(int port) {
    try (var _ = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  /** Returns an environment on a cluster in this JVM that listens on loopback only. */
  static StreamExecutionEnvironment localEnvironment(int parallelism) {
    return StreamExecutionEnvironment.createLocalEnvironment(
        parallelism,
        Configuration.fromMap(
            Map.of(
                "rest.bind-address",
                "127.0.0.1",
                "jobmanager.bind-host",
                "127.0.0.1",
                "taskmanager.bind-host",
                "127.0.0.1",
                "restart-strategy.type",
                "none")));
  }
}
