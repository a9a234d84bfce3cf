package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A shaded job JAR on clusters of separate JVMs. */
@Timeout(600)
@Tag("slow")
class ClusterITCase {
  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  private final String topic = Broker.topic(3);
  private long produced;

  private void produceUpTo(long rows) {
    try (var producer =
        new KafkaProducer<>(
            Map.<String, Object>of("bootstrap.servers", Broker.KAFKA.servers()),
            new StringSerializer(),
            new StringSerializer())) {
      for (; produced < rows; produced++) {
        assertThat(
                producer.send(
                    new ProducerRecord<>(topic, (int) (produced % 3), null, "" + produced)))
            .isNotNull();
      }
    }
  }

  private List<String> arguments(String flows, String... more) {
    return Stream.concat(
            Stream.of(
                "--folder",
                folder.toString(),
                "--brokers",
                Broker.KAFKA.servers(),
                "--topic",
                topic,
                "--flows",
                flows),
            Stream.of(more))
        .toList();
  }

  private Table table(String name) {
    return new Table(folder.resolve(name).toString());
  }

  private FlinkCluster cluster(String classPath) throws IOException {
    return new FlinkCluster(folder.resolve("cluster"), classPath, Map.of());
  }

  private static String stop(FlinkCluster cluster, String job) throws Exception {
    return cluster
        .flink(List.of("stop", "-p", cluster.folder + "/by-hand", job))
        .replaceFirst("(?s).*Path: (\\S+).*", "$1");
  }

  @Test
  void aJobStopsResumesRescalesGainsAFlowAndRefreshesOne() throws Exception {
    try (FlinkCluster cluster = cluster(FlinkCluster.mavenJars()).startSession()) {
      produceUpTo(100);
      String job = cluster.submit(List.of("-p", "1"), arguments("path"));
      table("path").awaitNumbers(100);
      stop(cluster, job);

      produceUpTo(200);
      job = cluster.submit(List.of("-p", "3"), arguments("path"));
      table("path").awaitNumbers(200);
      cluster.flink(List.of("cancel", job));

      produceUpTo(300);
      job = cluster.submit(List.of("-p", "2"), arguments("second,path"));
      table("path").awaitNumbers(300);
      table("second").awaitNumbers(300);
      stop(cluster, job);

      job =
          cluster.submit(
              List.of(
                  "-Dflink-pipelines.full-refresh.names=second",
                  "-Dflink-pipelines.full-refresh.id=1"),
              arguments("second,path"));
      eventually(() -> assertThat(table("second").numbers()).hasSize(600));
      String savepoint = stop(cluster, job);
      assertThat(table("path").numbers()).isEqualTo(numbers(300));

      // As the Kubernetes operator does it.
      produceUpTo(310);
      cluster.submit(List.of("-s", savepoint), arguments("second,path", "--compile"));
      table("path").awaitNumbers(310);
      eventually(() ->
          assertThat(table("second").numbers())
              .containsExactlyInAnyOrderElementsOf(
                  Stream.concat(numbers(300).stream(), numbers(310).stream()).toList()));
    }
  }

  @Test
  void attachedSubmissionsPileUpNoThreadsOrClassLoaders() throws Exception {
    Broker.topic("kafka", 1, Map.of());
    produceUpTo(10);
    try (FlinkCluster cluster = cluster(FlinkCluster.mavenJars()).startSession()) {
      Process worker = cluster.taskManagers.get(0);
      for (int run = 1; run <= 3; run++) {
        String output =
            cluster.flink(
                Stream.concat(
                        Stream.of(
                            "run",
                            "-Dflink-pipelines.full-refresh.names=*",
                            "-Dflink-pipelines.full-refresh.id=" + run,
                            FlinkCluster.JOB_JAR),
                        arguments("path,kafka,batch", "--bounded").stream())
                    .toList());
        assertThat(output).contains("has finished");
        assertThat(table("path").numbers()).hasSize(10 * run);
      }
      eventually(() -> {
        assertThat(FlinkCluster.jcmd(worker, "Thread.print"))
            .doesNotContain(
                "\"commit-",
                "\"record-",
                "\"parquet-",
                "\"delta-",
                "\"spill-",
                "\"batch-",
                "\"kafka-",
                "hadoop");
        assertThat(FlinkCluster.jcmd(worker, "GC.class_histogram"))
            .doesNotContain("ChildFirstClassLoader");
      });
    }
  }

  @Test
  void aLocalRunStopsCleanlyOnASignalAndResumesAfterAKill() throws Exception {
    try (FlinkCluster local =
        cluster(FlinkCluster.mavenJars() + File.pathSeparator + FlinkCluster.JOB_JAR)) {
      for (String signal : List.of("TERM", "KILL", "TERM")) {
        produceUpTo(produced + 100);
        Process run =
            local.start(
                "local",
                "dev.flinkpipelines.testing.job.NumbersJob",
                arguments("path", "--interval", "300").toArray(String[]::new));
        table("path").awaitNumbers(produced);
        local.signal(signal, run);
        assertThat(run.waitFor()).as(local.log("local")).isEqualTo(signal.equals("KILL") ? 137 : 0);
      }
      assertThat(local.log("local").lines().filter(line -> line.contains("starts from")))
          .satisfiesExactly(
              first -> assertThat(first).contains("the beginning"),
              second -> assertThat(second).contains("/savepoints/"),
              third -> assertThat(third).contains("/chk-"));
    }
  }

  @Test
  void threeNightlyRunsOverKafkaAndFilesAreExact() throws Exception {
    Path files = Files.createDirectory(folder.resolve("files"));
    List<String> job = arguments("medallion", "--available", "--files", files.toString());
    try (FlinkCluster cluster = cluster(FlinkCluster.mavenJars()).startSession()) {
      for (int night = 1; night <= 3; night++) {
        produceUpTo(produced + 1000);
        Files.write(
            files.resolve(night + ".txt"),
            LongStream.range(produced, produced + 500).mapToObj(Long::toString).toList());
        produced += 500;
        cluster.flink(
            Stream.of(
                    List.of("run", "-p", "" + night, "-Dexecution.checkpointing.interval=1h"),
                    night == 2 ? List.of("-d") : List.<String>of(),
                    List.of(FlinkCluster.JOB_JAR),
                    job)
                .flatMap(List::stream)
                .toList());
        assertThat(MedallionModel.wrongTables(folder, produced)).as("night %d", night).isEmpty();
      }
      eventually(() ->
          assertThat(cluster.get("/jobs").findValuesAsText("status"))
              .containsExactly("FINISHED", "FINISHED", "FINISHED"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"--bounded", "--available"})
  void theJarRunsInApplicationMode(String mode) throws Exception {
    produceUpTo(100);
    try (FlinkCluster cluster = cluster(FlinkCluster.mavenJars())) {
      Files.copy(
          Path.of(FlinkCluster.JOB_JAR),
          Files.createDirectory(cluster.folder.resolve("usrlib")).resolve("job.jar"));
      cluster.startTaskManager();
      cluster.runToEnd(
          "org.apache.flink.container.entrypoint.StandaloneApplicationClusterEntryPoint",
          Stream.concat(
                  Stream.of(
                      "--configDir",
                      folder + "/cluster",
                      "--job-classname",
                      "dev.flinkpipelines.testing.job.NumbersJob"),
                  arguments("path,batch,medallion", mode).stream())
              .toList());
      assertThat(table("path").numbers()).isEqualTo(numbers(100));
      assertThat(MedallionModel.wrongTables(folder, 100)).isEmpty();
    }
  }
}
