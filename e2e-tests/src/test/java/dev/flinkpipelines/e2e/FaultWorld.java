package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;
import org.apache.flink.util.IOUtils;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** The numbers job on a real cluster, with its broker, its catalog and a steady input. */
final class FaultWorld implements AutoCloseable {
  static final String ALL_FLOWS =
      "path,catalog,kafka,exact,hub,custom,batch,upsert,latest,screened,query,tail,mirror,changes,shards,current,medallion,history";
  private static final Duration RECOVERY = Duration.ofMinutes(5);
  private static final int ROWS_A_TICK = 30;

  final Path folder;
  final BrokerProcess broker;
  final Catalog catalog;
  final FlinkCluster cluster;
  final boolean highlyAvailable;
  final List<String> flows;

  /** Flink's options for the next submission. */
  List<String> flinkOptions = List.of("-p", "2");

  /** How many shards the next submission asks for. */
  int shards = 3;

  String job = "";

  /** The last request for a refresh. It stays in place, as it does in a deployment. */
  List<String> refreshOptions = List.of();

  private final List<String> jobArguments = new ArrayList<>();
  private final List<AutoCloseable> parts = new ArrayList<>();
  private final ScheduledExecutorService input = Executors.newSingleThreadScheduledExecutor();
  private final KafkaProducer<String, String> producer;
  private final List<Future<?>> sends = new ArrayList<>();
  private final Future<?> ticks;
  private long produced;

  FaultWorld(Path folder, boolean highlyAvailable, String flows, String... moreArguments)
      throws Exception {
    this.folder = folder;
    this.highlyAvailable = highlyAvailable;
    this.flows = List.of(flows.split(","));
    Files.createDirectories(folder.resolve("traps"));
    // The flows "tail" and "mirror" read these tables from the start.
    new Table(folder + "/path").define(Map.of(), Table.column("value", "long"));
    new Table(folder + "/latest")
        .defineKeyed(
            Table.column("block", "long"),
            Table.column("lane", "long"),
            Table.column("value", "long"));
    try {
      broker = keep(new BrokerProcess(folder.resolve("broker")));
      catalog = keep(new Catalog(folder.resolve("catalog")));
      Map<String, String> settings =
          new HashMap<>(
              Map.of(
                  "execution.checkpointing.tolerable-failed-checkpoints",
                  "1000",
                  "execution.checkpointing.timeout",
                  "20 s",
                  // More often, its many flows would leave two cores no time for a submission.
                  "execution.checkpointing.interval",
                  "2 s",
                  "taskmanager.numberOfTaskSlots",
                  "6"));
      if (highlyAvailable) {
        var spec =
            new InstanceSpec(
                folder.resolve("zookeeper").toFile(),
                -1,
                -1,
                -1,
                false,
                -1,
                500,
                -1,
                Map.of("clientPortAddress", "127.0.0.1"),
                "127.0.0.1");
        settings.putAll(
            Map.of(
                "high-availability.type",
                "zookeeper",
                "high-availability.zookeeper.quorum",
                keep(new TestingServer(spec, true)).getConnectString(),
                "high-availability.storageDir",
                folder.resolve("ha").toUri().toString(),
                "high-availability.zookeeper.client.session-timeout",
                "4 s",
                "high-availability.zookeeper.client.tolerate-suspended-connections",
                "true"));
      }
      cluster =
          keep(new FlinkCluster(folder.resolve("cluster"), FlinkCluster.mavenJars(), settings));
      cluster.startSession();
      producer =
          new KafkaProducer<>(
              Map.<String, Object>of(
                  "bootstrap.servers",
                  broker.servers(),
                  // A new partition may reject the first batch and take the second, for good.
                  "max.in.flight.requests.per.connection",
                  1,
                  "delivery.timeout.ms",
                  600_000,
                  "max.block.ms",
                  600_000),
              new StringSerializer(),
              new StringSerializer());
      parts.add(() -> producer.close(Duration.ZERO));
      producer.partitionsFor("numbers");
      ticks = input.scheduleWithFixedDelay(this::tick, 0, 50, TimeUnit.MILLISECONDS);
      parts.add(input::shutdownNow);
      jobArguments.addAll(
          List.of(
              "--folder",
              folder.toString(),
              "--flows",
              flows,
              "--view",
              "--brokers",
              broker.servers(),
              "--hub",
              broker.hubServers(),
              "--connection",
              BrokerProcess.CONNECTION_STRING,
              "--catalog",
              catalog.uri(),
              "--token",
              Files.writeString(folder.resolve("token"), catalog.adminToken()).toString()));
      jobArguments.addAll(List.of(moreArguments));
    } catch (Exception | AssertionError e) {
      close();
      throw e;
    }
  }

  private <C extends AutoCloseable> C keep(C part) {
    parts.add(part);
    return part;
  }

  private void tick() {
    sends.removeIf(send -> send.isDone() && catchThrowable(send::get) == null);
    for (int i = 0; i < ROWS_A_TICK; i++, produced++) {
      sends.add(
          producer.send(
              new ProducerRecord<>("numbers", (int) (produced % 3), null, "" + produced)));
    }
  }

  /** Ends the input, and returns how many numbers there are. */
  long endInput() throws Exception {
    ticks.cancel(false);
    return input
        .submit(() -> {
          for (Future<?> send : sends) {
            send.get();
          }
          return produced;
        })
        .get();
  }

  void submit() throws Exception {
    job = cluster.submit(options(), arguments());
  }

  /** Runs the job until it has processed what the topic holds now. */
  void runAvailable() throws Exception {
    cluster.submit(options(), arguments("--available"));
    job = "";
  }

  private List<String> arguments(String... more) {
    return Stream.of(jobArguments, List.of("--shards", "" + shards), List.of(more))
        .flatMap(List::stream)
        .toList();
  }

  private List<String> options() {
    return Stream.concat(flinkOptions.stream(), refreshOptions.stream()).toList();
  }

  String state(String id) throws IOException, InterruptedException {
    return cluster.get("/jobs/" + id + "/status").get("status").asText();
  }

  /**
   * Starts what has died and waits for a new checkpoint, as an operator would.
   *
   * @param excusable matches the failures after which the job may be submitted again
   */
  void recover(String excusable) {
    Instant since = Instant.now();
    await()
        .atMost(RECOVERY)
        .pollInterval(Duration.ofMillis(200))
        .pollInSameThread()
        .ignoreExceptionsInstanceOf(IOException.class)
        .until(() -> {
          if (!cluster.jobManager.isAlive()) {
            forgetJobsThatCouldNotStart();
            cluster.startJobManager();
            job = highlyAvailable ? job : "";
          }
          cluster.taskManagers.removeIf(worker -> !worker.isAlive());
          if (cluster.taskManagers.isEmpty()) {
            cluster.startTaskManager();
          }
          // This throws until the JobManager answers.
          cluster.get("/overview");
          String state = job.isEmpty() ? "GONE" : state(job);
          if (state.equals("FAILED")) {
            String failure =
                cluster
                    .get("/jobs/" + job + "/exceptions")
                    .at("/exceptionHistory/entries/0/stacktrace")
                    .asText();
            assertThat(failure).as("why the job failed for good").containsPattern(excusable);
          }
          if (state.matches("GONE|FAILED|FINISHED|CANCELED")) {
            job = "";
            submitOrFail();
            return false;
          }
          return cluster
                  .get("/jobs/" + job + "/checkpoints")
                  .at("/latest/completed/trigger_timestamp")
                  .asLong()
              > since.toEpochMilli();
        });
  }

  /**
   * Flink 2.3.0 keeps their results without an application's id, and no JobManager starts on one.
   */
  private void forgetJobsThatCouldNotStart() throws IOException {
    File[] results =
        folder
            .resolve("ha/job-result-store/default")
            .toFile()
            .listFiles((_, name) -> name.endsWith("_DIRTY.json"));
    for (File result : Objects.requireNonNullElse(results, new File[0])) {
      if (Files.readString(result.toPath()).contains("JobInitializationException")) {
        Files.delete(result.toPath());
      }
    }
  }

  private void submitOrFail() throws Exception {
    try {
      submit();
    } catch (IOException e) {
      assertThat(e.getMessage()).as("a refusal to resume").doesNotContain("PipelineException");
      throw e;
    }
  }

  @Override
  public void close() throws Exception {
    Collections.reverse(parts);
    IOUtils.closeAll(parts);
  }
}
