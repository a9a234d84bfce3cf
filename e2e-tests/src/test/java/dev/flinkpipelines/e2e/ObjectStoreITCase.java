package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.delta.DeltaSource;
import dev.flinkpipelines.internal.commit.Epoch;
import dev.flinkpipelines.internal.commit.EpochFormat;
import dev.flinkpipelines.internal.commit.EpochId;
import dev.flinkpipelines.internal.commit.EpochTarget;
import dev.flinkpipelines.internal.commit.TargetState;
import dev.flinkpipelines.internal.commit.WriteProtocol;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.model.Formats;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testing.local.DeltaReader;
import io.delta.kernel.TableManager;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.TaskInfoImpl;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.functions.util.RuntimeUDFContext;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Delta tables on S3 and Azure, and commits that race between processes. */
@Tag("interop")
class ObjectStoreITCase {
  private static final int RACING_COMMITS = 200;

  @AutoClose private static Minio minio;
  @RegisterExtension final Rig rig = new Rig();

  @BeforeAll
  static void startMinio(@TempDir Path folder) throws Exception {
    minio = new Minio(folder);
  }

  private static SinkSpec sink(String path, Map<String, String> options) {
    DeltaSink sink = DeltaSink.path(path);
    options.forEach(sink::option);
    return sink.build();
  }

  static List<Long> read(String path, Map<String, String> options) throws IOException {
    var hadoop = new Configuration();
    options.forEach(hadoop::set);
    Engine engine = DefaultEngine.create(hadoop);
    List<Long> numbers = new ArrayList<>();
    DeltaReader.read(
        engine,
        TableManager.loadSnapshot(path).build(engine),
        row -> numbers.add((Long) row.get("value")));
    return numbers.stream().sorted().toList();
  }

  @Test
  void twoProcessesThatRaceForEveryVersionLoseNoCommit() throws Exception {
    race(rig.path("race"));
  }

  @Test
  @Tag("long")
  @Timeout(900)
  void twoProcessesThatRaceOnS3LoseNoCommit() throws Exception {
    race("s3a://lake/race");
  }

  private void race(String path) throws Exception {
    String options = Table.JSON.writeValueAsString(minio.options());

    List<Callable<String>> racers =
        IntStream.range(0, 2)
            .<Callable<String>>mapToObj(racer ->
                () ->
                    Programs.run(
                        Programs.java(
                            List.of("-XX:TieredStopAtLevel=1"),
                            Racer.class,
                            path,
                            options,
                            "" + racer)))
            .toList();
    ExecutorService threads = Executors.newCachedThreadPool();
    int lostRaces = 0;
    for (Future<String> racer : threads.invokeAll(racers)) {
      lostRaces += (int) racer.get().lines().filter("lost"::equals).count();
    }
    threads.shutdown();
    assertThat(lostRaces).isPositive();
    assertThat(read(path, minio.options())).isEqualTo(numbers(2 * RACING_COMMITS));
  }

  /** Commits one row at a time through the sink's own writer and target. */
  public static final class Racer {
    public static void main(String[] arguments) throws Exception {
      SinkSpec sink =
          sink(arguments[0], Table.JSON.readerForMapOf(String.class).readValue(arguments[1]));
      var flow =
          new BoundFlow<>(
              "rows",
              "out",
              sink.format(),
              new Formats().parse(sink, problem -> {}),
              Types.LONG,
              false,
              FlowIdentity.fresh("race", "rows"),
              new Formats());
      race(
          ((EpochFormat) sink.format()).protocol(flow),
          flow.resolveOptions(),
          Integer.parseInt(arguments[2]));
    }

    private static <M> void race(WriteProtocol<Long, M> protocol, SinkOptions options, int racer)
        throws Exception {
      RuntimeContext task =
          new RuntimeUDFContext(
              new TaskInfoImpl("race", 1, 0, 1, 0),
              Racer.class.getClassLoader(),
              new ExecutionConfig(),
              Map.of(),
              Map.of(),
              UnregisteredMetricsGroup.createOperatorMetricGroup());
      try (MessageWriter<Long, M> writer = protocol.openWriter(options, task);
          EpochTarget<M> target = protocol.openTarget(options, task)) {
        for (int commit = 0; commit < RACING_COMMITS; commit++) {
          writer.write(2L * commit + racer);
          var epoch =
              new Epoch<>(
                  "racer" + racer, new EpochId(commit + 1, 0), List.of(writer.flush()), false);
          while (target.inspect(epoch.writerId(), new TargetState.Recorded(null, "")) != null
              && target.commit(epoch).isEmpty()) {
            System.out.println("lost");
          }
        }
      }
    }
  }

  @Test
  void settingsComeFromTheClusterTooAndWrongCredentialsOrBucketsAreNamed() throws Exception {
    minio.options().forEach((key, value) -> rig.set("flink.hadoop." + key, value));
    rig.write(sink("s3://lake/from cluster", Map.of()), env -> env.fromSequence(0, 99));
    assertThat(read("s3a://lake/from cluster", minio.options())).isEqualTo(numbers(100));
    assertThat(stream(rig, minio.options(), "path", "s3://lake/from cluster"))
        .isEqualTo(numbers(100));
    assertRefused(() ->
            rig.write(
                sink("s3a://lake/denied", Map.of("fs.s3a.secret.key", "SECRET-wrong")),
                env -> env.fromData(1L)))
        .hasMessageContaining("credentials")
        .hasMessageNotContaining("SECRET");
    assertRefused(() -> rig.write(sink("s3a://absent/table", Map.of()), env -> env.fromData(1L)))
        .hasMessageContaining("NoSuchBucket");
  }

  @Test
  void aPipelineResumesFromStorageOnS3() throws Exception {
    var flink = new org.apache.flink.configuration.Configuration();
    flink.setString("fs.allowed-fallback-filesystems", "s3a");
    minio.options().forEach((key, value) -> flink.setString("flink.hadoop." + key, value));
    org.apache.flink.core.fs.FileSystem.initialize(flink, null);
    var feed = new Feed();
    Shared<Queue<Long>> handled = Shared.of(new ConcurrentLinkedQueue<>());
    for (int run = 1; run <= 4; run++) {
      rig.define()
          .storage("s3a://lake/pipeline")
          .foreachBatchSink("out", Long.class, batch -> batch.forEach(handled.get()::add))
          .maxRows(1000);
      rig.pipeline.appendFlow("rows", "out", feed.upTo(10_000L * Math.min(run, 3)).in(rig.env));
      rig.start();
      switch (run) {
        case 1 -> {
          rig.checkpoint(feed);
          rig.run.close();
        }
        case 2 -> rig.run.stop();
        case 3 -> {
          feed.end();
          rig.run.awaitTermination();
        }
        default -> assertThat(rig.run.job()).isEmpty();
      }
    }
    assertThat(handled.get().stream().distinct().sorted()).isEqualTo(numbers(30_000));
    assertThat(handled.get().size())
        .as("at most the cancelled batch is repeated")
        .isLessThanOrEqualTo(31_000);
  }

  @Test
  void aClientThatCannotPutConditionallyIsRefused() {
    Map<String, String> options = minio.options();
    options.put("fs.s3a.create.conditional.enabled", "false");
    assertRefused(() -> rig.write(sink("s3a://lake/unsafe", options), env -> env.fromData(1L)))
        .hasMessageContaining("conditional writes");
  }

  @Test
  @Tag("long")
  void credentialsThatTheCatalogVendsAreUsedAndRenewed() throws Exception {
    Path folder = Files.createDirectory(rig.folder.resolve("catalog"));
    try (Catalog catalog = Catalog.onMinio(folder, minio)) {
      DeltaSink creating = catalog.sink("main.air.vended").location("s3a://lake/vended");
      minio.options().forEach(creating::option);
      rig.write(creating.build(), env -> env.fromSequence(0, 9));

      DeltaSink sink = catalog.sink("main.air.vended");
      minio.address().forEach(sink::option);
      var feed = new Feed();
      rig.define(sink.build(), env -> feed.in(env).map(n -> n + 10));
      rig.start();
      rig.checkpoint(feed.upTo(10));
      rig.run.awaitCommit("rows", 10, Rig.PATIENCE);
      // A renewal shows when it brings credentials that the store does not know.
      Files.write(folder.resolve("credentials"), List.of("unknown", "unknown", "unknown"));
      var rows = new AtomicLong(10);
      eventually(() -> {
        var _ = catchThrowable(() -> rig.checkpoint(feed.upTo(rows.incrementAndGet())));
        assertThat(rig.run.isDone() || rig.attempts() > 0).isTrue();
      });
      rig.run.close();

      Files.write(folder.resolve("credentials"), minio.temporaryCredentials());
      Instant cacheExpired = Instant.now().plusSeconds(2);
      eventually(() -> assertThat(Instant.now()).isAfter(cacheExpired));
      feed.end();
      rig.define(sink.build(), env -> feed.in(env).map(n -> n + 10));
      rig.pipeline.run();
      assertThat(read("s3a://lake/vended", minio.options())).isEqualTo(numbers(rows.get() + 10));
    }
  }

  @Test
  void anAppendWorksOnAzurite() throws Exception {
    int port = Broker.port();
    String key = Base64.getEncoder().encodeToString("a key for this test".getBytes(UTF_8));
    var server =
        new ProcessBuilder(
                "azurite-blob",
                "--disableTelemetry",
                "--skipApiVersionCheck",
                "--loose",
                "--silent",
                "--inMemoryPersistence",
                "--blobHost",
                "127.0.0.1",
                "--blobPort",
                "" + port)
            .redirectErrorStream(true)
            .redirectOutput(rig.folder.resolve("azurite.log").toFile());
    // Hadoop takes the account from the host only for Azure's own hosts, and else calls it "null".
    server.environment().put("AZURITE_ACCOUNTS", "null:" + key);
    Process azurite = server.start();
    try {
      Programs.awaitPort(azurite, port, rig.folder.resolve("azurite.log"));
      String path = "abfs://lake@null.blob.localhost/table";
      Map<String, String> options =
          Map.of(
              "fs.azure.fns.account.service.type",
              "BLOB",
              "fs.azure.account.hns.enabled",
              "false",
              "fs.azure.always.use.https",
              "false",
              // The default client does not start without TLS.
              "fs.azure.networking.library",
              "JDK_HTTP_URL_CONNECTION",
              "fs.azure.abfs.endpoint",
              "127.0.0.1:" + port,
              "fs.azure.account.key",
              key,
              "fs.azure.io.retry.max.retries",
              "1");
      var creating = new org.apache.hadoop.conf.Configuration();
      options.forEach(creating::set);
      creating.setBoolean("fs.azure.createRemoteFileSystemDuringInitialization", true);
      org.apache.hadoop.fs.FileSystem.newInstance(java.net.URI.create(path), creating).close();
      rig.set("restart-strategy.type", "none")
          .write(sink(path, options), env -> env.fromSequence(0, 9));
      rig.write(sink(path, options), env -> env.fromSequence(10, 19));
      assertThat(read(path, options)).isEqualTo(numbers(20));
      assertThat(stream(rig, options, "path", path)).isEqualTo(numbers(20));
    } finally {
      azurite.destroyForcibly();
    }
  }

  /** Reads the column {@code value} with the source, sorted. */
  static List<Long> stream(Rig rig, Map<String, String> address, String key, String table)
      throws Exception {
    Map<String, String> options = new HashMap<>(address);
    options.putAll(Map.of(key, table, "versionAsOf", "latest"));
    return rig.read(DeltaSource.of(options, Long.class)).stream().sorted().toList();
  }
}
