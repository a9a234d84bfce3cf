package dev.flinkpipelines.e2e;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.flinkpipelines.Flow;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.PipelineRun;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.spi.SinkSpec;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.apache.flink.util.CompressionUtils;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FileUtils;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Runs one test's pipelines on a shared MiniCluster, over one storage folder. Checkpoints happen
 * when the test says so, unless it sets an interval.
 */
final class Rig implements AfterEachCallback {
  static final Duration PATIENCE = Duration.ofSeconds(40);
  static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();
  static final String FLIGHTS = "data/flights-20k.jsonl";
  static final MiniCluster CLUSTER = startCluster();

  final Path folder = temporaryFolder();

  /** Applies to the pipelines made from now on. */
  final Configuration settings =
      Configuration.fromMap(
          Map.of(
              "execution.checkpointing.interval", "300 d",
              // Since Flink 2.3, only this keeps a checkpoint from following each restart.
              "execution.checkpointing.min-pause", "300 d",
              "restart-strategy.type", "fixed-delay",
              "restart-strategy.fixed-delay.attempts", "10",
              "restart-strategy.fixed-delay.delay", "10 ms"));

  int parallelism = 2;
  StreamExecutionEnvironment env;
  Pipeline pipeline;
  PipelineRun run;

  private final List<PipelineRun> started = new ArrayList<>();

  static List<Long> numbers(long count) {
    return LongStream.range(0, count).boxed().toList();
  }

  static void eventually(ThrowingRunnable assertion) {
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .pollInSameThread()
        .untilAsserted(assertion);
  }

  /** Expects the failure that no restart follows. */
  static AbstractThrowableAssert<?, ?> assertRefused(ThrowableAssert.ThrowingCallable action) {
    return assertThatThrownBy(action).isInstanceOf(PipelineException.class);
  }

  /** Returns public data that is kept beside the project, or skips the test if it is not there. */
  static Path shared(String name) {
    Path data = PROJECT.resolveSibling("shared").resolve(name);
    Assumptions.assumeTrue(Files.exists(data), data + " is missing");
    return data;
  }

  static Path temporaryFolder() {
    try {
      return Files.createTempDirectory("e2e");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String path(String name) {
    return folder.resolve(name).toString();
  }

  Rig set(String key, String value) {
    settings.setString(key, value);
    return this;
  }

  Rig checkpointEvery(int millis) {
    return set("execution.checkpointing.interval", millis + " ms")
        .set("execution.checkpointing.min-pause", "0 ms");
  }

  /** Makes the next pipeline start from a snapshot, as {@code flink run -s} does. */
  Rig restoring(String snapshot) {
    return set(StateRecoveryOptions.SAVEPOINT_PATH.key(), snapshot);
  }

  /** Begins a new program. */
  Pipeline define() {
    env =
        new TestStreamEnvironment(
            CLUSTER, new Configuration(settings), parallelism, List.of(), List.of());
    settings.removeConfig(StateRecoveryOptions.SAVEPOINT_PATH);
    pipeline = Pipeline.create("test", env).storage(path("storage"));
    return pipeline;
  }

  /** Begins a program with the flow {@code rows} into the sink {@code out}. */
  <T> Flow<T> define(SinkSpec sink, Function<StreamExecutionEnvironment, DataStream<T>> stream) {
    define().createSink("out", sink);
    return pipeline.appendFlow("rows", "out", stream.apply(env));
  }

  /** Runs a stream into a sink to its end, with storage of its own. */
  <T> void write(SinkSpec sink, Function<StreamExecutionEnvironment, DataStream<T>> stream)
      throws Exception {
    define(sink, stream);
    pipeline.storage(path("storage-" + UUID.randomUUID())).run();
  }

  /** Begins a program whose tables are in this test's folder. */
  Pipeline defineWithTables() {
    return define().tables(path("tables"));
  }

  Table table(String name) {
    return new Table(path("tables/" + name));
  }

  /** Writes a new file of the numbers in a range into the folder {@code in}. */
  void addFile(long from, long to) throws IOException {
    Path staged =
        Files.write(
            folder.resolve("staged"), LongStream.range(from, to).mapToObj(Long::toString).toList());
    Files.move(
        staged, Files.createDirectories(folder.resolve("in")).resolve(UUID.randomUUID() + ".txt"));
  }

  FileSource.FileSourceBuilder<String> fileSource() {
    return FileSource.forRecordStreamFormat(
        new TextLineInputFormat(), new org.apache.flink.core.fs.Path(path("in")));
  }

  /** Returns the numbers that a source gives as text. */
  DataStream<Long> numbersFrom(Source<String, ?, ?> source) {
    return env.fromSource(source, WatermarkStrategy.noWatermarks(), "numbers").map(Long::valueOf);
  }

  PipelineRun start() throws Exception {
    run = pipeline.start();
    started.add(run);
    return run;
  }

  JobID job() {
    return run.job().orElseThrow().getJobID();
  }

  /** Completes a checkpoint that holds all that the feeds may read. */
  String checkpoint(Feed... feeds) throws Exception {
    return snapshot(() -> CLUSTER.triggerCheckpoint(job()), feeds);
  }

  /** Commits the numbers below a limit through the flow {@code rows}. */
  void commit(Feed feed, long limit) throws Exception {
    checkpoint(feed.upTo(limit));
    run.awaitCommit("rows", limit, PATIENCE);
  }

  String savepoint(Feed... feeds) throws Exception {
    return snapshot(
        () ->
            CLUSTER.triggerSavepoint(
                job(), path("savepoints"), false, SavepointFormatType.CANONICAL),
        feeds);
  }

  private String snapshot(Supplier<CompletableFuture<String>> trigger, Feed... feeds)
      throws Exception {
    eventually(() ->
        assertThat(run.isDone() || Arrays.stream(feeds).allMatch(Feed::hasBeenRead)).isTrue());
    awaitRunning();
    return trigger.get().get();
  }

  /** Waits until every task is running or has finished. Throws the job's failure, if it has one. */
  void awaitRunning() throws Exception {
    eventually(() ->
        assertThat(
                run.isDone()
                    || StreamSupport.stream(
                            CLUSTER
                                .getArchivedExecutionGraph(job())
                                .get()
                                .getAllExecutionVertices()
                                .spliterator(),
                            false)
                        .map(task -> task.getExecutionState().name())
                        .collect(toSet())
                        .stream()
                        .sorted()
                        .toList()
                        .toString()
                        .matches("\\[(FINISHED, )?RUNNING]"))
            .isTrue());
    if (run.isDone()) {
      run.awaitTermination();
    }
  }

  void awaitFinishedTasks(int count) {
    eventually(() ->
        assertThat(CLUSTER.getArchivedExecutionGraph(job()).get().getAllExecutionVertices())
            .filteredOn(task -> task.getExecutionState() == ExecutionState.FINISHED)
            .hasSizeGreaterThanOrEqualTo(count));
  }

  /** Fails the job once and waits until it runs again. */
  void crash(Feed feed) throws Exception {
    awaitRunning();
    long restarts = attempts();
    feed.crash();
    eventually(() -> assertThat(attempts()).isGreaterThan(restarts));
    awaitRunning();
  }

  /** Returns the sum of all tasks' attempt numbers. */
  long attempts() throws Exception {
    return StreamSupport.stream(
            CLUSTER.getArchivedExecutionGraph(job()).get().getAllExecutionVertices().spliterator(),
            false)
        .mapToLong(task -> task.getCurrentExecutionAttempt().getAttemptNumber())
        .sum();
  }

  List<Path> files(String under) throws IOException {
    return files(folder.resolve(under).toFile()).map(File::toPath).sorted().toList();
  }

  /** Adds all that the test has written to a folder of fixtures, named by {@code -Dfixture}. */
  void pack(Path fixtures) throws Exception {
    Path archive =
        Files.createDirectories(fixtures).resolve(System.getProperty("fixture") + ".tar.gz");
    Programs.run(
        "tar",
        "--create",
        "--gzip",
        "--numeric-owner",
        "--file",
        archive.toString(),
        "--directory",
        folder.toString(),
        ".");
  }

  /** Puts a fixture in the test's folder. */
  void unpack(Path fixture) throws IOException {
    CompressionUtils.extractTarFile(fixture.toString(), folder.toString());
    // A note of a stop says where its savepoint was.
    for (Path note :
        files("storage").stream().filter(file -> file.getParent().endsWith("stops")).toList()) {
      Files.writeString(
          note, Files.readString(note).replaceFirst(".*/storage/", folder.toUri() + "storage/"));
    }
  }

  /** Unlike Files.walk, this does not mind a file that the job deletes meanwhile. */
  private static Stream<File> files(File under) {
    File[] entries = under.listFiles();
    return entries == null
        ? Stream.of(under).filter(File::isFile)
        : Arrays.stream(entries).flatMap(Rig::files);
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    if (context.getExecutionException().isPresent() && run != null && run.job().isPresent()) {
      System.err.println(JobReport.of(CLUSTER.getArchivedExecutionGraph(job()).get()));
    }
    started.forEach(PipelineRun::close);
    FileUtils.deleteDirectory(folder.toFile());
  }

  private static MiniCluster startCluster() {
    var settings =
        Configuration.fromMap(
            Map.of(
                "rest.bind-port",
                "0",
                "rest.bind-address",
                "127.0.0.1",
                "taskmanager.memory.network.min",
                "256m",
                "taskmanager.memory.network.max",
                "256m",
                "slot.idle.timeout",
                "1 s"));
    Metrics.REPORTER.addToConfiguration(settings);
    var cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(16)
                .build());
    try {
      cluster.start();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
    return cluster;
  }

  /** Returns the numbers in the visible files of a folder, sorted. */
  List<Long> linesIn(String folder) throws IOException {
    List<Long> lines = new ArrayList<>();
    for (Path file : files(folder)) {
      if (!file.getFileName().toString().startsWith(".")) {
        Files.readAllLines(file).forEach(line -> lines.add(Long.valueOf(line)));
      }
    }
    return lines.stream().sorted().toList();
  }

  /** Runs 300 numbers through the pipeline, with a crash after a checkpoint. */
  void crashAndFinish(Feed feed) throws Exception {
    start();
    checkpoint(feed.upTo(100));
    feed.upTo(200).awaitRead();
    crash(feed);
    feed.upTo(300).end();
    run.awaitTermination();
  }

  /** Returns all that a bounded source gives, in a job that is no pipeline. */
  <T> List<T> read(Source<T, ?, ?> source) throws Exception {
    define();
    env.getCheckpointConfig().disableCheckpointing();
    Shared<Queue<T>> rows = Shared.of(new ConcurrentLinkedQueue<>());
    env.fromSource(source, WatermarkStrategy.noWatermarks(), "table")
        .filter(row -> !rows.get().add(row));
    try {
      env.execute();
    } catch (Exception e) {
      throw ExceptionUtils.findSerializedThrowable(
              e, PipelineException.class, Rig.class.getClassLoader())
          .<Exception>map(own -> own)
          .orElse(e);
    }
    return List.copyOf(rows.get());
  }
}
