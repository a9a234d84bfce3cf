package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.PipelineRun;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testing.job.Interceptor;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.RecoveryClaimMode;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where a run starts from. */
class ResumeITCase {
  @RegisterExtension final Rig rig = new Rig();
  @AutoClose private final MemorySink<Long> sink = new MemorySink<>();
  private final Feed feed = new Feed();

  private PipelineRun start() throws Exception {
    rig.define(sink.spec(), feed::in);
    return rig.start();
  }

  private String commitUpTo(int rows) throws Exception {
    String checkpoint = rig.checkpoint(feed.upTo(rows));
    sink.awaitRows(rows, Rig.PATIENCE);
    eventually(() ->
        assertThat(rig.files("storage"))
            .anyMatch(file ->
                file.toString()
                    .matches(".*commit_.*_" + checkpoint.replaceAll(".*chk-", "") + "_[1-9]\\d*")));
    return checkpoint;
  }

  private void finishWith(int rows) throws Exception {
    feed.upTo(rows).end();
    rig.run.awaitTermination();
    assertThat(sink.rows()).containsExactlyInAnyOrderElementsOf(numbers(rows));
  }

  private List<String> runs() {
    return Arrays.stream(new File(rig.path("storage/v1/runs")).list())
        .sorted()
        .map(name -> name.substring(0, 8))
        .toList();
  }

  private static Path metadata(String checkpoint) {
    return Path.of(URI.create(checkpoint)).resolve("_metadata");
  }

  @Test
  void aRunGoesOnAfterACancelAndAfterAStopAndOldRunsArePruned() throws Exception {
    start();
    commitUpTo(10);
    feed.upTo(15).awaitRead();
    rig.run.close();
    start();
    feed.upTo(20).awaitRead();
    rig.run.stop();
    assertThat(rig.run.progress()).isEqualTo(Map.of("rows", new PipelineRun.Progress(10, false)));
    start();
    commitUpTo(30);
    eventually(() -> assertThat(runs()).containsExactly("00000003"));
    finishWith(40);
  }

  @Test
  void aStopByFlinkIntoAnyFolderIsFoundAgainAndDrainingDoesNotFinishTheFlow() throws Exception {
    start();
    feed.upTo(10).awaitRead();
    rig.awaitRunning();
    rig.run
        .job()
        .orElseThrow()
        .stopWithSavepoint(true, rig.path("elsewhere"), SavepointFormatType.CANONICAL)
        .get();
    rig.run.awaitTermination();
    assertThat(start().job()).isPresent();
    finishWith(20);
  }

  /**
   * Flink takes one as the tasks of a stopping job finish, and deletes it once the job has ended.
   */
  @Test
  void aCheckpointThatTrailsAStopIsPassedOver() throws Exception {
    start();
    var checkpoint = new File(URI.create(commitUpTo(10)));
    var kept = new File(rig.path("kept"));
    org.apache.commons.io.FileUtils.copyDirectory(checkpoint, kept);
    feed.upTo(20).awaitRead();
    rig.run.stop();
    File run = checkpoint.getParentFile().getParentFile().getParentFile();
    String stop = new File(run, "stops").list()[0];
    long trailing = Long.parseLong(stop.replaceAll("_.*", "")) + 1;
    org.apache.commons.io.FileUtils.moveDirectory(
        kept, new File(run, "checkpoints/job/chk-" + trailing));

    start();
    finishWith(30);
  }

  @Test
  void aFinishedFlowStaysFinishedThoughAnOlderRunsCheckpointRemains() throws Exception {
    start();
    commitUpTo(10);
    rig.run.close();
    FileUtils.copy(
        new org.apache.flink.core.fs.Path(rig.path("storage/v1/runs")),
        new org.apache.flink.core.fs.Path(rig.path("kept")),
        false);
    start();
    finishWith(20);
    org.apache.commons.io.FileUtils.copyDirectory(
        new File(rig.path("kept")), new File(rig.path("storage/v1/runs")));

    assertThat(start().job()).isEmpty();
    assertThat(rig.run.progress().get("rows").ended()).isTrue();
    rig.define(sink.spec(), feed::in);
    rig.pipeline.run();
    assertThat(sink.rows()).hasSize(20);
  }

  @Test
  void aFinishedFlowUnderANewNameIsRefusedInsteadOfWritingAgain() throws Exception {
    start();
    finishWith(10);
    rig.define().createSink("out", sink.spec());
    rig.pipeline.appendFlow("renamed", "out", feed.in(rig.env));
    assertRefused(rig::start).hasMessageContaining("renamedFrom(\"rows\")");
  }

  @Test
  void anEnvironmentServesOneRun() throws Exception {
    start();
    finishWith(10);
    Pipeline again = Pipeline.create("test", rig.env);
    again.createSink("out", sink.spec());
    again.appendFlow("rows", "out", feed.in(rig.env));
    assertRefused(again::run).hasMessageContaining("Use a new one for each run");
  }

  @Test
  void aFlowWhoseLastCommitFailedIsNotFinished() throws Exception {
    rig.set("restart-strategy.type", "none")
        .define(
            Interceptor.wrap(
                sink.spec(),
                commit -> {
                  throw new IOException("The target is down");
                }),
            feed.upTo(10).end()::in);
    assertThatThrownBy(rig.pipeline::run).hasStackTraceContaining("The target is down");
    Path only =
        rig.files("storage").stream()
            .filter(file -> file.endsWith("_metadata"))
            .findAny()
            .orElseThrow();
    Path away = Files.move(only, rig.folder.resolve("away"));
    assertRefused(this::start).hasMessageContaining("made progress");
    Files.move(away, only);
    start();
    finishWith(10);
  }

  @Test
  void preparingARunOnlyReadsStorage() throws Exception {
    start();
    commitUpTo(10);
    rig.run.close();
    List<Path> before = rig.files("storage");
    // High availability runs main() again, and then throws its graph away. So does this executor.
    var unsubmitted =
        new StreamExecutionEnvironment(
            new Configuration().set(DeploymentOptions.TARGET, "nowhere"));
    Pipeline again =
        Pipeline.create("test", unsubmitted).storage(rig.path("storage")).fullRefreshAll();
    again.createSink("out", sink.spec());
    again.appendFlow("rows", "out", feed.in(unsubmitted));
    assertThatThrownBy(again::run).hasMessageContaining("No ExecutorFactory");
    assertThat(rig.files("storage")).isEqualTo(before);
    assertThat(runs()).hasSize(1);
  }

  @Test
  void theNewestRunWinsWhateverItsCheckpointIdsAndFileTimes() throws Exception {
    start();
    String savepoint = rig.savepoint(feed.upTo(0));
    String old = "";
    for (int i = 0; i < 5; i++) {
      old = rig.checkpoint();
    }
    rig.run.close();
    byte[] stale = Files.readAllBytes(metadata(old));
    rig.restoring(savepoint);
    start();
    commitUpTo(10);
    eventually(() -> assertThat(runs()).hasSize(1));
    rig.run.close();
    Files.createDirectories(metadata(old).getParent());
    Files.write(metadata(old), stale);

    start();
    finishWith(20);
  }

  @Test
  void halfWrittenMetadataFallsBackToItsPredecessor() throws Exception {
    start();
    Path whole = metadata(commitUpTo(10));
    rig.run.close();
    Path torn =
        Files.createDirectory(whole.getParent().resolveSibling("chk-99")).resolve("_metadata");
    Files.write(torn, Arrays.copyOf(Files.readAllBytes(whole), (int) Files.size(whole) - 30));
    start();
    finishWith(20);
  }

  @Test
  void damagedMetadataThatWasCommittedFromIsNamedAndNotSkipped() throws Exception {
    rig.set("execution.checkpointing.num-retained", "2");
    start();
    commitUpTo(10);
    Path newest = metadata(commitUpTo(20));
    rig.run.close();
    Files.write(newest, new byte[7]);
    assertRefused(this::start).hasMessageContainingAll(newest.toString(), "is damaged");
  }

  @Test
  void progressWithoutASnapshotIsRefusedUntilItIsRefreshed() throws Exception {
    start();
    Path only = metadata(commitUpTo(10));
    rig.run.close();
    Files.delete(only);
    assertRefused(this::start)
        .hasMessageContainingAll("made progress", "savepoint path", "fullRefresh(\"rows\")");
    rig.define(sink.spec(), feed.end()::in);
    rig.pipeline.fullRefresh("rows").run();
    assertThat(sink.rows()).hasSize(20);
  }

  @ParameterizedTest
  @CsvSource({
    "v1/flows/rows/journal/commit_x, is damaged",
    "v1/runs/junk/started, is damaged",
    "v2/anything, newer release"
  })
  void aStorageFileThatCannotBeUnderstoodIsNamed(String name, String problem) throws Exception {
    Path file = rig.folder.resolve("storage").resolve(name);
    Files.createDirectories(file.getParent());
    Files.createFile(file);
    assertRefused(this::start).hasMessageContainingAll(rig.path("storage"), problem);
  }

  @Test
  void theOlderOfTwoCopiesStopsForGoodAndItsCheckpointIsNotClaimed() throws Exception {
    PipelineRun older = start();
    Path shared = metadata(commitUpTo(10));
    JobID olderJob = rig.job();
    start();
    rig.awaitRunning();
    assertThat(rig.env.getConfiguration().get(StateRecoveryOptions.RESTORE_MODE))
        .isEqualTo(RecoveryClaimMode.NO_CLAIM);
    assertThat(shared).exists();

    Rig.CLUSTER.triggerCheckpoint(olderJob).handle((path, failure) -> true).get();
    assertRefused(older::awaitTermination).hasMessageContaining("a newer copy of the pipeline");
    finishWith(20);
  }

  @Test
  void compileLeavesTheRestoreToThePlatformAndReadsGenerationsFromItsSnapshot() throws Exception {
    start();
    commitUpTo(10);
    rig.run.close();
    rig.define(sink.spec(), feed::in);
    rig.pipeline.fullRefresh("rows");
    rig.start();
    String savepoint = rig.savepoint(feed);
    rig.run.close();

    rig.restoring(savepoint).define(sink.spec(), feed.upTo(15).end()::in);
    rig.pipeline.storage(rig.path("other-storage")).compile();
    rig.env.execute();
    assertThat(sink.rows())
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(numbers(10).stream(), numbers(15).stream()).toList());
  }

  /** Managed services choose the snapshot, and refuse a program that changes their settings. */
  @Test
  void compilingForAPlatformThatForbidsSettingsChangesNone() throws Exception {
    var rows = new Feed();
    SinkSpec lake = new Table(rig.path("table")).sink().build();
    rig.set("execution.checkpointing.dir", rig.folder.resolve("platform").toUri().toString())
        .set("execution.program-config.enabled", "false")
        .define(lake, rows::in);
    rig.start();
    String savepoint = rig.savepoint(rows.upTo(10));
    rig.run.close();
    rig.restoring(savepoint).define(lake, rows::in);
    Map<String, String> before = Map.copyOf(rig.env.getConfiguration().toMap());

    rig.pipeline.compile();

    assertThat(rig.env.getConfiguration().toMap()).isEqualTo(before);
  }

  /** The client cannot tell this from a failover, so the job must. */
  @Test
  void aHighlyAvailableJobThatStartsWithoutItsSnapshotRepeatsNoRow() throws Exception {
    start();
    commitUpTo(10);
    rig.run.close();

    rig.set("high-availability.type", "zookeeper").define(sink.spec(), feed.end()::in);
    rig.pipeline.compile();

    assertThatThrownBy(rig.env::execute).hasStackTraceContaining("Flink was given no snapshot");
    assertThat(sink.rows()).hasSize(10);
  }
}
