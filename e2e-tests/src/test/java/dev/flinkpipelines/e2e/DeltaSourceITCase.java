package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.DeltaSource;
import dev.flinkpipelines.internal.commit.Commits;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.eventtime.WatermarksWithIdleness;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.clock.ManualClock;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a stream of a Delta table starts, what it gives, and what stops it. */
class DeltaSourceITCase {
  @RegisterExtension final Rig rig = new Rig();
  @RegisterExtension final Rig writer = new Rig();
  @AutoClose private final MemorySink<Long> out = new MemorySink<>();
  private final Table table = new Table(rig.path("table"));
  private final Shared<Set<Long>> seen = Shared.of(ConcurrentHashMap.newKeySet());

  private void append(long from, long to) throws Exception {
    writer.write(table.sink().build(), env -> env.fromSequence(from, to - 1));
  }

  private void start(String... options) throws Exception {
    Shared<Set<Long>> passed = seen;
    rig.define(
        out.spec(),
        env ->
            env.fromSource(
                    DeltaSource.of(table.options(options), Long.class), noWatermarks(), "table")
                .map(n -> {
                  passed.get().add(n);
                  return n;
                }));
    rig.start();
  }

  /**
   * Waits until the last of these numbers has been read, and expects the sink to hold them all,
   * once.
   */
  private void assertDelivered(List<Long> expected) throws Exception {
    eventually(() -> assertThat(rig.run.isDone() || seen.get().containsAll(expected)).isTrue());
    rig.checkpoint();
    eventually(() -> assertThat(out.rows().stream().sorted()).isEqualTo(expected));
  }

  private List<Long> read(String... options) throws Exception {
    return rig.read(DeltaSource.of(table.options(options), Long.class)).stream().sorted().toList();
  }

  @Test
  void aSnapshotIsFollowedByEachCommitAndCompactionIsInvisible() throws Exception {
    append(0, 10);
    append(10, 20);
    start();
    assertDelivered(numbers(20));

    var feed = new Feed();
    writer.define(table.sink().autoCompact(true).build(), env -> feed.in(env).map(n -> n + 20));
    writer.start();
    for (int rows = 10; rows <= 120; rows += 10) {
      writer.commit(feed, rows);
    }
    eventually(() -> assertThat(table.actions("remove")).isNotEmpty());
    writer.commit(feed, 130);
    assertDelivered(numbers(150));
    assertThat(rig.attempts()).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void eachRowArrivesOnceAcrossCrashesStopsAndRescaling(int seed) throws Exception {
    var random = new Random(seed);
    writer.write(table.sink().maxRecordsPerFile(1500).build(), env -> env.fromSequence(0, 9999));
    Shared<AtomicLong> passed = Shared.of(new AtomicLong());
    Shared<AtomicBoolean> crash = Shared.of(new AtomicBoolean());
    for (int run = 0; run < 4; run++) {
      boolean isLast = run == 3;
      rig.parallelism = random.nextInt(1, 4);
      rig.define(
          out.spec(),
          env ->
              env.fromSource(
                      DeltaSource.of(
                          isLast ? table.options("endingVersion=latest") : table.options(),
                          Long.class),
                      noWatermarks(),
                      "table")
                  .map(n -> {
                    if (crash.get().getAndSet(false)) {
                      throw new IOException("Crashed on purpose");
                    }
                    LockSupport.parkNanos(isLast ? 0 : 500_000);
                    passed.get().incrementAndGet();
                    return n;
                  }));
      rig.start();
      for (int step = 0; step < 3 && !isLast; step++) {
        long target = passed.get().get() + random.nextInt(50, 400);
        eventually(() -> assertThat(passed.get().get()).isGreaterThan(target));
        if (step == 0) {
          rig.checkpoint();
        }
        crash.get().set(step == 1);
        eventually(() -> assertThat(crash.get()).isFalse());
      }
      if (!isLast) {
        rig.run.stop();
        append(10_000L * (run + 1), 10_000L * (run + 2));
      }
    }
    rig.run.awaitTermination();
    assertThat(out.rows().stream().sorted().toList().equals(numbers(40_000)))
        .as("%d rows", out.rows().size())
        .isTrue();
  }

  @Test
  void versionsAndTimesNameWhatIsRead() throws Exception {
    for (int commit = 0; commit < 3; commit++) {
      append(commit, commit + 1);
    }
    for (int version = 0; version <= 3; version++) {
      Files.setLastModifiedTime(
          table.commitFile(version),
          FileTime.from(Instant.parse("2020-01-0" + (version + 1) + "T00:00:00Z")));
    }
    assertThat(read("versionAsOf=0")).isEmpty();
    assertThat(read("VersionAsOf= 2 ")).containsExactly(0L, 1L);
    assertThat(read("timestampAsOf=2020-01-03")).containsExactly(0L, 1L);
    assertThat(read("timestampAsOf=2020-01-03T00:30:00+01:00")).containsExactly(0L);
    assertThat(read("startingVersion=2", "endingVersion=LATEST")).containsExactly(1L, 2L);
    assertThat(read("startingTimestamp=2020-01-03 00:00:00", "endingTimestamp=2020-01-03 12:00"))
        .containsExactly(1L);
    assertThat(read("startingTimestamp=2020-01-03 00:00:00.001", "endingVersion=3"))
        .containsExactly(2L);
    assertThat(
            read(
                "startingTimestamp=1999-01-01",
                "endingVersion=1",
                "maxFilesPerTrigger=1",
                "maxBytesPerTrigger=1b"))
        .containsExactly(0L);
    assertRefused(() -> read("versionAsOf=4"))
        .hasMessageContainingAll(table.path(), "latest version, 3");
    assertRefused(() -> read("timestampAsOf=2019-01-01")).hasMessageContaining("2020-01-01");
    assertRefused(() -> read("timestampAsOf=2999-01-01")).hasMessageContaining("in the future");
  }

  @Test
  void latestMeansNewCommitsAndIsIgnoredOnResume() throws Exception {
    append(100, 110);
    start("startingVersion=latest");

    append(0, 10);
    eventually(() -> assertThat(seen.get()).hasSize(10));
    assertDelivered(numbers(10));
    rig.run.stop();

    append(10, 20);
    start("startingVersion=latest");
    assertDelivered(numbers(20));
  }

  @Test
  void latestIsAsOfTheSourcesCreationSoThatARestartWithoutStateSkipsNothing() throws Exception {
    append(100, 101);
    Source<Long, ?, ?> source =
        DeltaSource.of(table.options("startingVersion=latest", "endingVersion=latest"), Long.class);
    append(0, 1);
    assertThat(rig.read(source)).containsExactly(0L);
    append(1, 2);
    assertThat(rig.read(source)).containsExactlyInAnyOrder(0L, 1L);
  }

  @Test
  void anEndBeforeTheRestoredStateIsRefused() throws Exception {
    append(0, 1);
    append(1, 2);
    start();
    assertDelivered(numbers(2));
    rig.run.stop();
    start("endingVersion=1");
    assertRefused(rig.run::awaitTermination).hasMessageContaining("its state has got further");
  }

  @Test
  void mistakesAreReportedAtOnce() {
    assertRefused(() ->
            DeltaSource.of(
                Map.of(
                    "pth",
                    "/t",
                    "startingVersion",
                    "first",
                    "timestampAsOf",
                    "01/02/2020",
                    "failOnDataLoss",
                    "false"),
                Long.class))
        .hasMessageContainingAll(
            "Did you mean 'path'?",
            "only one of the options 'startingVersion', 'timestampAsOf'",
            "'startingVersion' must be",
            "'timestampAsOf' must be",
            "'failOnDataLoss' must be true");
    assertRefused(() -> DeltaSource.of(table.options("readChangeFeed=true"), Long.class))
        .hasMessageContaining("_change_type");
    assertRefused(() -> DeltaSource.of(table.options(), Object.class))
        .hasMessageContaining("java.lang.Object");
    assertRefused(() -> read("versionAsOf=0"))
        .hasMessageContainingAll(table.path(), "does not exist");
  }

  /** Version 2 removes the first file, and version 4 puts it back in place of the second. */
  private void commitChanges() throws Exception {
    writer.parallelism = 1;
    append(0, 2);
    table.remove(table.actions("add"));
    append(2, 4);
    table.commit(
        "{\"remove\":{\"path\":"
            + table.actions("add").getLast().get("path")
            + ",\"dataChange\":true}}",
        "{\"add\":" + table.actions("add").getFirst() + "}");
    append(4, 6);
  }

  @Test
  void aCommitThatChangesRowsStopsAnAppendStreamUnlessItIsToBeSkipped() throws Exception {
    commitChanges();
    assertRefused(() -> read("startingVersion=0", "endingVersion=5"))
        .hasMessageContainingAll("version 2", "'ignoreDeletes'", "'readChangeFeed'");
    assertRefused(() -> read("startingVersion=0", "endingVersion=5", "ignoreDeletes=true"))
        .hasMessageContainingAll("version 4", "'skipChangeCommits'");
    assertThat(read("startingVersion=0", "endingVersion=5", "skipChangeCommits=true"))
        .isEqualTo(numbers(6));
    assertThat(read("startingVersion=3", "endingVersion=5", "ignoreChanges=true"))
        .isEqualTo(numbers(6));
  }

  @Test
  void aCleanedLogAndAVacuumedFileAreNamed() throws Exception {
    writer.write(
        table.sink().option("delta.checkpointInterval", "2").build(), env -> env.fromData(0L));
    start();
    assertDelivered(numbers(1));
    rig.run.stop();
    for (int commit = 1; commit < 4; commit++) {
      append(commit, commit + 1);
    }
    assertThat(table.checkpoints()).contains(4L);
    for (String name : table.log()) {
      if (name.compareTo("%020d".formatted(3)) < 0) {
        Files.delete(Path.of(table.path(), "_delta_log", name));
      }
    }
    start();
    assertRefused(rig.run::awaitTermination)
        .hasMessageContainingAll(
            "no longer holds version 2", "logRetentionDuration", "fullRefresh");
    assertRefused(() -> read("versionAsOf=1"))
        .hasMessageContaining("no longer holds the snapshot of version 1");
    assertRefused(() -> read("startingTimestamp=2000-01-01", "endingVersion=4"))
        .hasMessageContaining("before version 3");

    String file = table.actions("add").getLast().get("path").asText();
    Files.write(Path.of(table.path(), file), new byte[10_000]);
    assertRefused(() -> read("versionAsOf=4")).hasMessageContainingAll(file, "is damaged");
    Files.delete(Path.of(table.path(), file));
    assertRefused(() -> read("versionAsOf=4")).hasMessageContainingAll(file, "VACUUM");
  }

  @Test
  void aReplacedTableIsNoticed() throws Exception {
    append(0, 5);
    start();
    assertDelivered(numbers(5));
    rig.run.stop();
    FileUtils.deleteDirectory(new File(table.path()));
    append(5, 10);
    append(10, 15);
    start();
    assertRefused(rig.run::awaitTermination).hasMessageContaining("replaced by another table");
  }

  @Test
  void aNewColumnDoesNotStopTheStreamButALostOneDoes() throws Exception {
    append(0, 1);
    start();
    assertDelivered(numbers(1));
    writer.write(
        table.sink().mergeSchema().build(),
        env -> env.fromData(new SharedTableITCase.Versioned(7, 1)));
    assertDelivered(numbers(2));
    table.define(Map.of(), Table.column("values", "long"));
    assertRefused(rig.run::awaitTermination)
        .hasMessageContainingAll("no column 'value'", "Did you mean 'values'?");
  }

  @Test
  void stateStaysSmallAndLagIsReportedAtAHundredThousandFiles() throws Exception {
    writer.parallelism = 1;
    append(0, 1);
    table.multiplyLastFile(10, 10_000);
    long size = table.actions("add").getFirst().get("size").asLong();
    start("startingVersion=2");
    eventually(() ->
        assertThat(Metrics.ofCoordinator(rig.job(), "lag.bytes"))
            .isBetween(90_000 * size, 100_000 * size));
    assertThat(Metrics.ofCoordinator(rig.job(), "lag.versions")).isBetween(9L, 10L);
    assertThat(Files.size(Path.of(URI.create(rig.savepoint())).resolve("_metadata")))
        .isLessThan(40_000);
  }

  @Test
  void aLargeFileIsSharedBetweenReaders() throws Exception {
    writer.parallelism = 1;
    writer.write(
        table.sink().build(),
        env ->
            env.fromSequence(0, 99)
                .map(
                    n -> {
                      byte[] noise = new byte[1 << 20];
                      new Random(n).nextBytes(noise);
                      return Row.of(n, noise);
                    },
                    Types.ROW_NAMED(
                        new String[] {"value", "noise"}, Types.LONG, Commits.messageType())));
    assertThat(table.actions("add")).hasSize(1);
    Shared<Set<String>> readers = Shared.of(ConcurrentHashMap.newKeySet());
    rig.define(
        out.spec(),
        env ->
            env.fromSource(
                    DeltaSource.of(table.options("versionAsOf=latest"), Long.class),
                    noWatermarks(),
                    "table")
                .map(n -> {
                  readers.get().add(Thread.currentThread().getName());
                  eventually(() -> assertThat(readers.get()).hasSize(2));
                  return n;
                }));
    rig.pipeline.run();
    assertThat(out.rows().stream().sorted()).isEqualTo(numbers(100));
  }

  /** Every file spans all times, and the periodic watermarks come many times in each. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noRowOfAVersionIsLateAndWatermarksAdvanceAfterIt(boolean withIdleness) throws Exception {
    writer.parallelism = 1;
    writer.write(
        table.sink().maxRecordsPerFile(100).build(),
        env -> env.fromSequence(0, 799).map(n -> n % 100 * 8 + n / 100));
    WatermarkStrategy<Long> ascending =
        WatermarkStrategy.<Long>forMonotonousTimestamps().withTimestampAssigner((n, _) -> n);
    // Idleness goes by rows here, since a pause of the whole JVM would count as that.
    Shared<ManualClock> clock = Shared.of(new ManualClock(1_000_000));
    WatermarkStrategy<Long> idling =
        WatermarkStrategy.<Long>forGenerator(context ->
                new WatermarksWithIdleness<>(
                    ascending.createWatermarkGenerator(context),
                    Duration.ofSeconds(1),
                    clock.get()))
            .withTimestampAssigner((n, _) -> n);
    rig.set("pipeline.auto-watermark-interval", "5 ms")
        .define(
            out.spec(),
            env ->
                env.fromSource(
                        DeltaSource.of(
                            table.options("maxFilesPerTrigger=" + (withIdleness ? 1 : 2)),
                            Long.class),
                        withIdleness ? idling : ascending,
                        "table")
                    .map(_ -> {
                      LockSupport.parkNanos(withIdleness ? 15_000_000 : 1_000_000);
                      clock.get().advanceTime(Duration.ofMillis(15));
                      return 1L;
                    })
                    .windowAll(TumblingEventTimeWindows.of(Duration.ofMillis(200)))
                    .reduce(Long::sum));
    rig.start();
    eventually(() -> {
      rig.checkpoint();
      assertThat(out.rows()).hasSizeGreaterThanOrEqualTo(3);
    });
    assertThat(out.rows()).containsOnly(200L);
  }

  @Test
  void aFlippedBitIsNoticedAndNotRead() throws Exception {
    writer.write(table.sink().option("compression", "none").build(), env -> env.fromData("intact"));
    Path file = Path.of(table.path(), table.actions("add").getLast().get("path").asText());
    Files.writeString(
        file, Files.readString(file, ISO_8859_1).replace("intact", "intacu"), ISO_8859_1);
    assertRefused(() -> rig.read(DeltaSource.of(table.options("versionAsOf=1"), String.class)))
        .hasMessageContaining("is damaged");
  }
}
