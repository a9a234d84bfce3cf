package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.testing.local.ChildJvm;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** A standalone Flink cluster of separate JVMs on loopback, with Flink's default class loading. */
final class FlinkCluster implements AutoCloseable {
  static final String JOB_JAR =
      Rig.PROJECT.resolve("e2e-tests/fixtures/job/target/job.jar").toString();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  final int restPort = Broker.port();
  final List<Process> taskManagers = new ArrayList<>();
  Process jobManager;

  final Path folder;
  private final String classPath;
  private final List<Process> started = new CopyOnWriteArrayList<>();

  /** Returns Flink's JARs as Maven resolved them. */
  static String mavenJars() throws IOException {
    return Files.readString(Rig.PROJECT.resolve("e2e-tests/fixtures/flink/target/classpath"));
  }

  FlinkCluster(Path folder, String classPath, Map<String, String> more) throws IOException {
    this.folder = Files.createDirectories(folder);
    this.classPath = classPath;
    Map<String, String> settings = new TreeMap<>();
    List.of(
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "taskmanager.host",
            "taskmanager.bind-host",
            "rest.address",
            "rest.bind-address")
        .forEach(key -> settings.put(key, "127.0.0.1"));
    List.of(
            "framework.heap.size",
            "framework.off-heap.size",
            "task.off-heap.size",
            "network.min",
            "network.max",
            "jvm-overhead.min",
            "jvm-overhead.max")
        .forEach(key -> settings.put("taskmanager.memory." + key, "128m"));
    settings.putAll(
        Map.of(
            "taskmanager.memory.task.heap.size",
            "512m",
            "taskmanager.memory.managed.size",
            "64m",
            "taskmanager.memory.jvm-metaspace.size",
            "512m",
            "taskmanager.cpu.cores",
            "1",
            "taskmanager.numberOfTaskSlots",
            "4",
            "rest.port",
            "" + restPort,
            "jobmanager.rpc.port",
            "" + Broker.port(),
            "io.tmp.dirs",
            folder.toString(),
            "web.tmpdir",
            folder.toString()));
    settings.putAll(
        Map.of(
            "execution.checkpointing.interval",
            "500 ms",
            "heartbeat.interval",
            "500 ms",
            "heartbeat.timeout",
            "6 s",
            "restart-strategy.type",
            "fixed-delay",
            "restart-strategy.fixed-delay.attempts",
            "100000",
            "restart-strategy.fixed-delay.delay",
            "300 ms",
            "cluster.registration.error-delay",
            "300 ms",
            "cluster.registration.max-timeout",
            "1 s",
            "cluster.registration.refused-registration-delay",
            "300 ms",
            "metrics.fetcher.update-interval",
            "500 ms"));
    settings.put("web.refresh-interval", "200 ms");
    settings.putAll(more);
    Files.write(
        folder.resolve("config.yaml"),
        settings.entrySet().stream()
            .map(entry -> entry.getKey() + ": '" + entry.getValue() + "'")
            .toList());
    Files.write(
        folder.resolve("log4j2.properties"),
        List.of(
            "rootLogger.level = warn",
            "rootLogger.appenderRef.out.ref = out",
            "logger.own.name = dev.flinkpipelines",
            "logger.own.level = info",
            "appender.out.type = Console",
            "appender.out.name = out",
            "appender.out.layout.type = PatternLayout",
            "appender.out.layout.pattern = %d{HH:mm:ss} %p %c{1} %m%n%throwable{12}"));
  }

  FlinkCluster startSession() throws Exception {
    startJobManager();
    startTaskManager();
    Programs.awaitPort(jobManager, restPort, folder.resolve("jobmanager.log"));
    return this;
  }

  void startJobManager() throws IOException {
    jobManager =
        start(
            "jobmanager",
            "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint",
            "--configDir",
            folder.toString());
  }

  Process startTaskManager() throws IOException {
    taskManagers.add(
        start(
            "taskmanager",
            "org.apache.flink.runtime.taskexecutor.TaskManagerRunner",
            "--configDir",
            folder.toString()));
    return taskManagers.getLast();
  }

  /** Runs {@code flink <arguments>}, and returns its output. */
  String flink(List<String> arguments) throws Exception {
    return runToEnd("org.apache.flink.client.cli.CliFrontend", arguments);
  }

  String runToEnd(String mainClass, List<String> arguments) throws Exception {
    String name = "client-" + started.size();
    int status = start(name, mainClass, arguments.toArray(String[]::new)).waitFor();
    if (status != 0) {
      throw new IOException(log(name));
    }
    return log(name);
  }

  /** Submits the job detached, and returns its id. */
  String submit(List<String> flinkOptions, List<String> jobArguments) throws Exception {
    String output =
        flink(
            Stream.of(List.of("run", "-d"), flinkOptions, List.of(JOB_JAR), jobArguments)
                .flatMap(List::stream)
                .toList());
    return output.replaceFirst("(?s).*JobID (\\w+).*", "$1");
  }

  String log(String name) throws IOException {
    return new String(Files.readAllBytes(folder.resolve(name + ".log")), UTF_8);
  }

  JsonNode get(String path) throws IOException, InterruptedException {
    return call("GET", path, "");
  }

  JsonNode call(String method, String path, String body) throws IOException, InterruptedException {
    HttpResponse<String> response =
        HTTP.send(
            HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + restPort + path))
                .timeout(Duration.ofSeconds(15))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build(),
            HttpResponse.BodyHandlers.ofString());
    if (response.statusCode() >= 300) {
      throw new IOException(response.body());
    }
    return Table.JSON.readTree(response.body());
  }

  /**
   * Takes a savepoint, with {@code savepoints} or {@code stop}, and returns its location or its
   * failure.
   */
  JsonNode savepoint(String job, String how) throws Exception {
    String body =
        "{\"%s\":\"%s\"}"
            .formatted(
                how.equals("stop") ? "targetDirectory" : "target-directory",
                folder.resolve("savepoints"));
    String request =
        "/jobs/"
            + job
            + "/savepoints/"
            + call("POST", "/jobs/" + job + "/" + how, body).get("request-id").asText();
    return await()
        .atMost(Duration.ofMinutes(2))
        .pollInSameThread()
        .until(() -> get(request), reply -> reply.hasNonNull("operation"))
        .get("operation");
  }

  /** Sends a signal to a process that this cluster started. */
  void signal(String name, Process process) throws Exception {
    assertThat(started).contains(process);
    if (process.isAlive()) {
      Programs.run("kill", "-" + name, Long.toString(process.pid()));
    }
  }

  static String jcmd(Process process, String command) throws Exception {
    return Programs.run(
        Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
        Long.toString(process.pid()),
        command);
  }

  Process start(String name, String mainClass, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                ChildJvm.java(),
                "-Xmx768m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:ReservedCodeCacheSize=400m",
                "-XX:MetaspaceSize=256m",
                "-XX:SoftRefLRUPolicyMSPerMB=0",
                Programs.FLINK_OPTIONS,
                "-Djava.io.tmpdir=" + folder,
                "-Dlog4j.configurationFile=" + folder.resolve("log4j2.properties"),
                "-cp",
                classPath,
                mainClass));
    command.addAll(List.of(arguments));

    var builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(
                ProcessBuilder.Redirect.appendTo(folder.resolve(name + ".log").toFile()));
    builder.environment().put("FLINK_CONF_DIR", folder.toString());
    Process process = builder.start();
    started.add(process);
    return process;
  }

  @Override
  public void close() {
    started.forEach(process -> process.destroyForcibly().onExit().join());
  }
}
