package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.testing.job.CheckpointSaboteur;
import dev.flinkpipelines.testing.job.Interceptor;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.stream.LongStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptionsInternal;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which sinks have lost or repeated rows around a commit, on a real Delta table. */
class CommitRecoveryITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));
  private final Feed feed = new Feed();
  private final Queue<Interceptor.Hook> hooks = new ConcurrentLinkedQueue<>();

  private void start(DeltaSink sink) throws Exception {
    rig.define(Hooks.wrap(sink.build(), hooks), feed::in);
    rig.start();
  }

  private void commitUpTo(long rows) throws Exception {
    rig.checkpoint(feed.upTo(rows));
    table.awaitNumbers(rows);
  }

  private void finishWith(long rows) throws Exception {
    feed.upTo(rows).end();
    rig.run.awaitTermination();
    assertThat(table.numbers()).isEqualTo(numbers(rows));
  }

  /** Holds the next commit back until its task is cancelled. */
  private void stallNextCommit() {
    hooks.add(commit -> {
      new CountDownLatch(1).await();
      return commit.call();
    });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rowsArriveWhenTheSourceEndsBeforeAnyCheckpoint(boolean unaligned) throws Exception {
    rig.set("execution.checkpointing.unaligned.enabled", "" + unaligned)
        .write(table.sink().build(), env -> env.fromSequence(0, 9).rebalance());
    assertThat(table.numbers()).isEqualTo(numbers(10));
  }

  @Test
  void twoFlowsOfOneJobBothReachOneTable() throws Exception {
    rig.define(table.sink().build(), env -> env.fromSequence(0, 999));
    rig.pipeline.appendFlow("more", "out", rig.env.fromSequence(1000, 1999));
    rig.pipeline.run();
    assertThat(table.numbers()).isEqualTo(numbers(2000));
  }

  @Test
  void filesThatArriveInTwoPartsWithAFailoverBetweenLandOnce() throws Exception {
    start(table.sink());
    commitUpTo(60);
    feed.upTo(120).end(lane -> lane % 2 == 0).awaitRead();
    eventually(() -> assertThat(Metrics.sum(rig.job(), "(commit)", "numRecordsIn")).isEqualTo(3));
    rig.crash(feed);
    finishWith(120);
    assertThat(table.actions("add")).extracting(add -> add.get("path")).doesNotHaveDuplicates();
  }

  @Test
  void restoringAnOlderSavepointIsRefusedAndTheOverrideSkipsNothing() throws Exception {
    start(table.sink());
    commitUpTo(10);
    String savepoint = rig.savepoint(feed.upTo(20));
    commitUpTo(30);
    commitUpTo(40);
    rig.run.close();

    rig.restoring(savepoint);
    start(table.sink());
    assertRefused(rig.run::awaitTermination)
        .hasMessageContainingAll(
            "Flow 'rows' cannot write to sink 'out'", "ahead", "holds epoch 4", "allowRewind");
    assertThat(table.numbers()).isEqualTo(numbers(40));

    rig.restoring(savepoint);
    start(table.sink().option("allowRewind", "true"));
    feed.upTo(50).end();
    rig.run.awaitTermination();
    assertThat(table.numbers())
        .containsExactlyInAnyOrderElementsOf(
            LongStream.concat(LongStream.range(0, 50), LongStream.range(20, 40)).boxed().toList());
  }

  @Test
  void aSavepointFromAnAbandonedAttemptIsRefusedAsForked() throws Exception {
    start(table.sink());
    commitUpTo(10);
    String savepoint = rig.savepoint(feed.upTo(20));
    rig.crash(feed);
    commitUpTo(30);
    rig.run.close();

    rig.restoring(savepoint);
    start(table.sink());
    assertRefused(rig.run::awaitTermination).hasMessageContaining("forked");
  }

  @Test
  void aFreshStartUnderTheSameJobIdWritesItsRows() throws Exception {
    rig.set(PipelineOptionsInternal.PIPELINE_FIXED_JOB_ID.key(), new JobID().toHexString());
    for (long first : List.of(0L, 10L)) {
      // A cluster remembers a finished job's id, so each run gets a new one, as in application
      // mode.
      StreamExecutionEnvironment env =
          StreamExecutionEnvironment.createLocalEnvironment(
              1, rig.settings.clone().set(RestOptions.BIND_ADDRESS, "127.0.0.1"));
      Pipeline pipeline = Pipeline.create("test", env);
      pipeline.createSink("out", table.sink().build());
      pipeline.appendFlow("rows", "out", env.fromSequence(first, first + 9));
      pipeline.compile();
      assertThat(env.execute().getJobID().toHexString())
          .isEqualTo(rig.settings.get(PipelineOptionsInternal.PIPELINE_FIXED_JOB_ID));
    }
    assertThat(table.numbers()).isEqualTo(numbers(20));
  }

  @Test
  void aCommitWhoseReplyIsLostLandsOnceAfterAResubmit() throws Exception {
    rig.set("restart-strategy.type", "none");
    hooks.add(commit -> {
      commit.call();
      throw new IOException("The reply was lost");
    });
    start(table.sink());
    rig.checkpoint(feed.upTo(10));
    assertThatThrownBy(rig.run::awaitTermination).hasStackTraceContaining("The reply was lost");

    start(table.sink());
    finishWith(20);
  }

  @Test
  void anOldAttemptsCommitThatLandsAfterTheNewOneCheckedIsNotRepeated() throws Exception {
    Path first = Path.of(table.path(), "_delta_log", "%020d.json".formatted(1));
    Path inFlight = rig.folder.resolve("in-flight");
    hooks.add(commit -> {
      commit.call();
      Files.move(first, inFlight);
      throw new IOException("Timed out");
    });
    hooks.add(commit -> {
      Files.move(inFlight, first);
      return commit.call();
    });
    start(table.sink());
    rig.checkpoint(feed.upTo(10));
    eventually(() -> assertThat(hooks).isEmpty());
    finishWith(10);
    assertThat(table.version()).isEqualTo(1);
  }

  @Test
  void oneWriterEndsThenACheckpointThenACrashThenTheOtherEnds() throws Exception {
    start(table.sink());
    feed.upTo(60).end(lane -> lane % 2 == 0);
    eventually(() -> assertThat(Metrics.sum(rig.job(), "(commit)", "numRecordsIn")).isEqualTo(1));
    rig.checkpoint(feed);
    rig.awaitFinishedTasks(1);
    rig.checkpoint(feed);
    rig.crash(feed);
    finishWith(60);
  }

  @ParameterizedTest
  @CsvSource({"1, 4", "2, 5", "4, 1"})
  void rescalingWithACommitPendingIsExact(int before, int after) throws Exception {
    rig.parallelism = before;
    start(table.sink());
    commitUpTo(50);
    stallNextCommit();
    rig.checkpoint(feed.upTo(100));
    eventually(() -> assertThat(hooks).isEmpty());
    rig.run.close();
    assertThat(table.numbers()).isEqualTo(numbers(50));

    rig.parallelism = after;
    start(table.sink());
    finishWith(150);
  }

  @Test
  void anAbortedCheckpointThenTheEndOfInputThenACrashIsExact() throws Exception {
    hooks.add(commit -> {
      throw new IOException("Crashed on purpose");
    });
    rig.define(
        Hooks.wrap(table.sink().build(), hooks),
        env -> CheckpointSaboteur.aborting(id -> id == 1, feed.in(env)));
    rig.start();
    assertThatThrownBy(() -> rig.checkpoint(feed.upTo(10)))
        .hasStackTraceContaining("Asynchronous task checkpoint failed");
    finishWith(20);
    assertThat(hooks).isEmpty();
  }

  @Test
  void inALongRunVersionsAdvanceStateStaysFlatAndAStallShowsInAMetric() throws Exception {
    var other = new Table(rig.path("other"));
    rig.define().createSink("out", Hooks.wrap(table.sink().build(), hooks));
    rig.pipeline.createSink("other", other.sink().build());
    DataStream<Long> view = rig.pipeline.view("numbers", feed.in(rig.env));
    rig.pipeline.appendFlow("rows", "out", view);
    rig.pipeline.appendFlow("copy", "other", view);
    rig.start();
    List<Long> sizes = new ArrayList<>();
    for (int round = 1; round <= 40; round++) {
      sizes.add(
          Files.size(
              Path.of(URI.create(rig.checkpoint(feed.upTo(round * 6L)))).resolve("_metadata")));
      rig.run.awaitCommit("rows", round * 6L, Rig.PATIENCE);
      rig.run.awaitCommit("copy", round * 6L, Rig.PATIENCE);
    }
    rig.checkpoint(feed);
    assertThat(List.of(table.version(), other.version()))
        .as("an idle checkpoint commits nothing")
        .containsOnly(40L);
    assertThat(sizes.get(39)).isLessThan(sizes.get(2) + 200);

    stallNextCommit();
    rig.checkpoint(feed.upTo(250));
    rig.checkpoint(feed.upTo(260));
    other.awaitNumbers(260);
    assertThat(Metrics.sum(rig.job(), "rows to out (commit)", "pendingEpochs")).isEqualTo(2);
    assertThat(Metrics.sum(rig.job(), "rows to out (commit)", "rowsCommitted")).isEqualTo(240);
    assertThat(Metrics.sum(rig.job(), "rows to out (write)", "numRecordsSend")).isEqualTo(260);
    assertThat(Metrics.sum(rig.job(), "rows to out (write)", "numBytesSend")).isPositive();
    eventually(() ->
        assertThat(List.of("oldestPendingEpochMillis", "millisSinceLastCommit"))
            .allMatch(name -> Metrics.sum(rig.job(), "rows to out (commit)", name) > 100));
  }

  @Test
  void aTableRestoredUnderTheJobIsRefused() throws Exception {
    start(table.sink());
    commitUpTo(10);
    commitUpTo(20);
    table.commit(
        "{\"commitInfo\":{\"operation\":\"RESTORE\",\"operationParameters\":{\"version\":\"1\"}}}");
    rig.checkpoint(feed.upTo(30));
    assertRefused(rig.run::awaitTermination)
        .hasMessageContainingAll("behind", "version 3 restored the table");
  }

  @Test
  void aTableThatWasReplacedIsRefused() throws Exception {
    start(table.sink());
    commitUpTo(10);
    rig.run.stop();
    FileUtils.deleteDirectory(new File(table.path()));
    start(table.sink());
    assertRefused(rig.run::awaitTermination).hasMessageContaining("behind");
  }

  @Test
  void aPendingFileThatVacuumDeletedIsNeverAdded() throws Exception {
    start(table.sink());
    stallNextCommit();
    rig.checkpoint(feed.upTo(10));
    eventually(() -> assertThat(hooks).isEmpty());
    rig.run.close();
    Files.delete(
        rig.files("table").stream()
            .filter(file -> file.toString().endsWith(".parquet"))
            .findAny()
            .orElseThrow());

    start(table.sink());
    assertRefused(rig.run::awaitTermination).hasMessageContainingAll("VACUUM", "fullRefresh");
    assertThat(table.version()).isZero();

    rig.define(table.sink().build(), feed::in).dropPendingCommits();
    rig.pipeline.fullRefresh("rows");
    rig.start();
    finishWith(10);
  }

  @Test
  void aStopWaitsForItsLastCommit() throws Exception {
    start(table.sink());
    feed.upTo(10).awaitRead();
    rig.run.stop();
    assertThat(table.numbers()).isEqualTo(numbers(10));
    start(table.sink());
    finishWith(20);
  }

  @ParameterizedTest
  @CsvSource({
    "execution.runtime-mode, BATCH",
    "execution.runtime-mode, AUTOMATIC",
    "execution.checkpointing.mode, AT_LEAST_ONCE",
    "execution.checkpointing.checkpoints-after-tasks-finish, false",
    "execution.checkpointing.interval,"
  })
  void aSettingChangedAfterCompilingFailsTheJobInsteadOfLosingRows(String key, String value) {
    rig.define(table.sink().build(), env -> env.fromSequence(0, 9));
    rig.pipeline.compile();
    if (value == null) {
      rig.env.getCheckpointConfig().disableCheckpointing();
    } else {
      rig.env.configure(Configuration.fromMap(Map.of(key, value)));
    }
    assertThatThrownBy(rig.env::execute)
        .hasStackTraceContaining("Flow 'rows' cannot write to sink 'out': Set '" + key + "'");
  }

  @Test
  void automaticModeOverABoundedSourceStillCommits() throws Exception {
    rig.set("execution.runtime-mode", "AUTOMATIC")
        .write(table.sink().build(), env -> env.fromSequence(0, 9));
    assertThat(table.numbers()).isEqualTo(numbers(10));
  }

  @Test
  void anUpdateRowFailsAnAppendFlow() {
    assertRefused(() ->
            rig.write(
                table.sink().build(),
                env -> env.fromData(Types.ROW(Types.LONG), Row.ofKind(RowKind.DELETE, 1L))))
        .hasMessageContainingAll("Flow 'rows'", "only inserts", "DELETE");
  }
}
