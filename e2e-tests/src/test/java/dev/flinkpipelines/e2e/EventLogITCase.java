package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.RunSummary;
import dev.flinkpipelines.RunSummary.ExpectationCounts;
import dev.flinkpipelines.RunSummary.FlowCounts;
import dev.flinkpipelines.RunSummary.Outcome;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.failure.RejectedRowException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a run records of itself. */
class EventLogITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Table table = new Table(rig.path("table"));
  private final Table events = new Table(rig.path("events"));

  /** Of each ten numbers it drops five, and its sink rejects one more. */
  private void define(boolean intoTable) {
    Pipeline pipeline = rig.define().sendEventLogTo("events");
    pipeline.createSink("events", events.sink().build());
    pipeline.createSink("bad", DeltaSink.path(rig.path("bad")).build());
    if (intoTable) {
      pipeline.createSink("out", table.sink().build());
    } else {
      pipeline.foreachSink(
          "out",
          Long.class,
          number -> {
            if (number % 10 == 0) {
              throw new RejectedRowException("round");
            }
          });
    }
    pipeline
        .appendFlow("rows", "out", feed.in(rig.env))
        .expectOrDrop("even", "value % 2 = 0")
        .expect("small", number -> number < 30)
        .quarantineRejects("bad");
  }

  private long sum(String run, String flow, String expectation, String column) throws IOException {
    return events.rows().stream()
        .filter(event ->
            run.equals(event.get("run"))
                && flow.equals(event.get("flow"))
                && Objects.equals(expectation, event.get("expectation")))
        .mapToLong(event -> event.get(column) instanceof Long count ? count : 0)
        .sum();
  }

  private List<String> milestones() throws IOException {
    return events.rows().stream()
        .filter(event -> event.get("eventType").toString().matches("run_.*|refresh"))
        .map(event ->
            Long.parseLong(event.get("run").toString().substring(0, 8))
                + " "
                + event.get("eventType")
                + (event.get("eventType").equals("run_started") ? "" : " " + event.get("detail")))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void countsAreExactAcrossFailoversRescalingAndRuns(boolean intoTable) throws Exception {
    table.define(
        Map.of("delta.constraints.uneven", "value % 10 <> 0"), Table.column("value", "long"));
    define(intoTable);
    rig.start();
    feed.upTo(50).awaitRead();
    rig.crash(feed);
    rig.checkpoint(feed.upTo(100));
    feed.upTo(150).awaitRead();
    rig.crash(feed);
    rig.checkpoint(feed.upTo(200));
    feed.upTo(250).awaitRead();
    rig.run.close();

    rig.parallelism = 3;
    define(intoTable);
    rig.start();
    feed.upTo(300).awaitRead();
    rig.run.stop();

    List<RunSummary> runs = rig.define().eventLog();
    assertThat(runs)
        .extracting(RunSummary::outcome)
        .containsExactly(Outcome.CANCELLED, Outcome.STOPPED);
    assertThat(runs)
        .extracting(run -> run.flows().get("rows"))
        .containsExactly(
            new FlowCounts(
                "out",
                80,
                2,
                20,
                Map.of(
                    "even",
                    new ExpectationCounts(100, 100),
                    "small",
                    new ExpectationCounts(30, 170))),
            new FlowCounts(
                "out",
                40,
                intoTable ? 1 : 2,
                10,
                Map.of(
                    "even",
                    new ExpectationCounts(50, 50),
                    "small",
                    new ExpectationCounts(0, 100))));
    for (RunSummary run : runs) {
      FlowCounts counts = run.flows().get("rows");
      assertThat(run.flows().get("rows.bad").rows())
          .isEqualTo(counts.rejects())
          .isEqualTo(sum(run.run(), "rows.bad", null, "rowCount"));
      assertThat(
              List.of(
                  sum(run.run(), "rows", null, "rowCount"),
                  sum(run.run(), "rows", null, "commits"),
                  sum(run.run(), "rows", null, "rejects"),
                  sum(run.run(), "rows", "even", "failed")))
          .containsExactly(
              counts.rows(),
              counts.commits(),
              counts.rejects(),
              counts.expectations().get("even").failed());
    }
    assertThat(milestones())
        .containsExactlyInAnyOrder("1 run_started", "1 run_ended cancelled", "2 run_started");
  }

  @Test
  void countsThatACrashKeptFromStorageAreWrittenByTheNextRun() throws Exception {
    rig.define(table.sink().build(), feed::in).expect("all", _ -> true);
    rig.start();
    rig.commit(feed, 100);
    rig.run.close();
    for (Path counts :
        rig.files("storage/v1/events").stream()
            .filter(file -> file.toString().contains("/counts/"))
            .toList()) {
      Files.writeString(counts, "{\"torn");
    }
    // An expectation can go although its operator holds counts.
    rig.define(table.sink().build(), feed.upTo(120).end()::in);
    assertThat(rig.pipeline.run().flows().get("rows").rows()).isEqualTo(20);
    assertThat(rig.pipeline.eventLog().getFirst().flows().get("rows").rows()).isEqualTo(100);
  }

  @Test
  void aSummaryPrintsWell() throws Exception {
    rig.define(table.sink().build(), env -> env.fromSequence(1, 2500))
        .expectOrDrop("late", "value > 500");
    assertThat(
            rig.pipeline.run().toString().replaceAll("-\\p{XDigit}{8}:|after .* s\\.|\\S+Z", "*"))
        .isEqualTo(
            """
            Pipeline 'test', run 00000001* completed * Started * from the beginning.
              flow                 rows   commits   rejects
              rows -> out         2,000         1         0
                expectation 'late': 2,000 passed, 500 failed\
            """);
  }

  private Pipeline nightly(boolean fails) {
    Pipeline pipeline =
        rig.set("restart-strategy.type", "none").defineWithTables().sendEventLogTo("events");
    pipeline.createSink("events", events.sink().build());
    pipeline.streamingTable("bronze");
    pipeline.appendFlow(
        "ingest",
        "bronze",
        rig.numbersFrom(rig.fileSource().build())
            .map(number -> number / (fails ? 0 : 1))
            .name("Scale"));
    pipeline.materializedView("total", "SELECT COUNT(*) AS n FROM bronze");
    return pipeline;
  }

  @Test
  void nightlyRunsRecordTheirFailuresAndRefreshes() throws Exception {
    rig.addFile(0, 10);
    assertThat(nightly(false).runAvailable().flows().get("ingest").rows()).isEqualTo(10);
    rig.addFile(10, 15);
    String cause =
        "The job failed in flow 'ingest', at its step 'Scale': java.lang.ArithmeticException: / by"
            + " zero";
    assertThatThrownBy(nightly(true)::runAvailable).hasMessage(cause);
    RunSummary third = nightly(false).fullRefresh("bronze").runAvailable();
    assertThat(third.refreshed()).containsExactly("ingest", "bronze", "total");
    assertThat(sum(third.run(), "ingest", null, "rowCount")).isEqualTo(15);
    assertThat(rig.pipeline.eventLog())
        .extracting(RunSummary::outcome, RunSummary::cause)
        .containsExactly(
            tuple(Outcome.COMPLETED, Optional.empty()),
            tuple(Outcome.FAILED, Optional.of(cause)),
            tuple(Outcome.COMPLETED, Optional.empty()));
    assertThat(milestones().stream().map(line -> line.substring(2)))
        .containsExactlyInAnyOrder(
            "run_started",
            "run_ended completed",
            "run_started",
            "run_ended failed: " + cause,
            "run_started",
            "refresh ingest",
            "refresh bronze",
            "refresh total");
  }

  @Test
  void aCompiledPipelineRecordsItsEndWithNoClientWaiting() throws Exception {
    rig.define(table.sink().build(), feed.upTo(10).end()::in).expectOrFail("none", _ -> false);
    rig.pipeline.compile();
    rig.env.executeAsync();
    Rig.eventually(() ->
        assertThat(rig.pipeline.eventLog())
            .singleElement()
            .satisfies(run -> assertThat(run.cause().orElse("")).contains("expectation 'none'")));
  }

  @Test
  void theLogDoesNotGrowWithCheckpointsOrPastAHundredRuns() throws Exception {
    for (int old = 0; old < 105; old++) {
      Files.createDirectories(rig.folder.resolve("storage/v1/events/00000000-%08x".formatted(old)));
    }
    rig.define(table.sink().build(), feed::in);
    rig.start();
    for (int limit = 10; limit <= 50; limit += 10) {
      rig.commit(feed, limit);
      rig.crash(feed);
    }
    feed.awaitRead();
    rig.run.stop();
    assertThat(rig.run.summary().flows().get("rows"))
        .isEqualTo(new FlowCounts("out", 50, 5, 0, Map.of()));
    assertThat(rig.folder.resolve("storage/v1/events").toFile().list()).hasSize(100);
    // Its start, its end, two gates and the committer.
    assertThat(rig.files("storage/v1/events")).hasSize(5);
  }

  @Test
  void commitsCarryTheirMetricsAndNames() throws Exception {
    TypeInformation<Row> type = Types.ROW_NAMED(new String[] {"id"}, Types.INT);
    for (List<Row> changes :
        List.of(
            List.of(Row.of(1), Row.of(2), Row.of(3), Row.of(4)),
            List.of(
                Row.of(1),
                Row.of(2),
                Row.of(5),
                Row.ofKind(RowKind.DELETE, 3),
                Row.ofKind(RowKind.DELETE, 9)))) {
      rig.parallelism = 1;
      rig.define()
          .storage(rig.path("storage" + changes.size()))
          .createSink("out", table.sink().keys("id").build());
      rig.pipeline.updateFlow("changes", "out", rig.env.fromData(changes, type));
      rig.pipeline.run();
    }
    JsonNode commit = table.actions("commitInfo").getLast();
    assertThat(commit.get("operationParameters"))
        .hasToString("{\"epochs\":\"1\",\"flow\":\"changes\",\"pipeline\":\"test\"}");
    assertThat(commit.get("operationMetrics").toString().replace("\"", ""))
        .contains(
            "numAddedFiles:1",
            "numRemovedFiles:0",
            "numOutputRows:3",
            "numDeletionVectorsAdded:1",
            "numTargetRowsInserted:1",
            "numTargetRowsUpdated:2",
            "numTargetRowsDeleted:1");
  }

  @Nested
  class InALocalRun {
    @RegisterExtension final SecretWatch logs = new SecretWatch();

    @Test
    void progressIsLogged() throws Exception {
      StreamExecutionEnvironment env = Programs.localEnvironment(1).enableCheckpointing(100);
      Pipeline pipeline = Pipeline.create("local", env).storage(rig.path("storage"));
      pipeline.createSink("out", table.sink().build());
      pipeline.appendFlow("rows", "out", feed.upTo(10).in(env));
      try (ExecutorService thread = Executors.newVirtualThreadPerTaskExecutor()) {
        Future<RunSummary> run = thread.submit(pipeline::run);
        try {
          Rig.eventually(() -> assertThat(logs.hasSeen("Pipeline 'local' so far:")).isTrue());
        } finally {
          feed.end();
        }
        assertThat(logs.hasSeen(run.get().toString())).isTrue();
      }
    }
  }

  @Test
  void theLogIsFoundAfterARunOnDefaultStorage() throws Exception {
    rig.set("execution.checkpointing.dir", rig.folder.resolve("default").toUri().toString())
        .define();
    var pipeline = Pipeline.create("unplaced", rig.env);
    pipeline.createSink("out", new Table(rig.path("numbers")).sink().build());
    pipeline.appendFlow("rows", "out", rig.env.fromSequence(0, 1));
    pipeline.run();
    assertThat(pipeline.eventLog()).hasSize(1);
  }
}
