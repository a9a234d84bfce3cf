package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.flinkpipelines.Flow;
import dev.flinkpipelines.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What new users do by mistake. None of it may lose or repeat a row without a word. */
class MistakesITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  public record Stay(long value, LocalDate day) {}

  private Flow<Long> define() {
    return rig.define(table.sink().build(), env -> env.fromSequence(0, 9));
  }

  @Test
  void executingTheEnvironmentInPlaceOfThePipelineIsRefused() {
    define();
    rig.env.fromData("something else").print();
    Rig.assertRefused(rig.env::execute)
        .hasMessageContainingAll("pipeline 'test'", "pipeline.run()");
  }

  @Test
  void aDeclarationAfterCompilingIsRefused() {
    Flow<Long> flow = define();
    rig.pipeline.compile();
    assertThat(
            List.<ThrowableAssert.ThrowingCallable>of(
                () -> rig.pipeline.appendFlow("late", "out", rig.env.fromData(1L)),
                () -> flow.expectOrDrop("none", number -> false),
                () -> rig.pipeline.fullRefreshAll(),
                rig.pipeline::run))
        .allSatisfy(late -> assertThatThrownBy(late).hasMessageContaining("already been run"));
  }

  @Test
  void compilingAgainWithoutASnapshotIsRefusedUnlessItIsARefresh() throws Exception {
    define();
    rig.pipeline.compile();
    rig.env.execute();

    define();
    Rig.assertRefused(rig.pipeline::compile)
        .hasMessageContainingAll("'rows'", "written again", "run()");
    define();
    rig.pipeline.fullRefresh("rows").compile();
    rig.env.execute();
    assertThat(table.numbers()).hasSize(20);
  }

  @Test
  void anotherPipelinesStorageIsRefusedUntilItsNameIsDeleted() throws Exception {
    define();
    rig.pipeline.run();

    ThrowableAssert.ThrowingCallable other =
        () -> {
          rig.define();
          Pipeline audit = Pipeline.create("audit", rig.env).storage(rig.path("storage"));
          audit.createSink("out", table.sink().build());
          audit.appendFlow("rows", "out", rig.env.fromSequence(0, 9));
          audit.run();
        };
    Rig.assertRefused(other)
        .hasMessageContainingAll("belongs to pipeline 'test'", "v1/pipeline/test");
    Files.delete(rig.folder.resolve("storage/v1/pipeline/test"));
    assertThat(catchThrowable(other)).isNull();
    assertThat(table.numbers()).isEqualTo(Rig.numbers(10));
  }

  @ParameterizedTest
  @CsvSource({
    "path, main.air.flights, Did you mean the option 'tableName'?",
    "path, lake/flights, Write the whole path",
    "path, ~/flights, Write the whole path",
    "path, dbfs:/mnt/flights, only inside Databricks",
    "checkpointLocation, /checkpoints, pipeline.storage(...)",
    "txnAppId, mine, Remove it"
  })
  void anOptionFromElsewhereSaysWhatToUse(String key, String value, String advice) {
    rig.define(table.sink().option(key, value).build(), env -> env.fromSequence(0, 9));
    Rig.assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll("'rows'", "'out'", key, advice);
  }

  @Test
  void aBugInAStepEndsALocalRun() {
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.createLocalEnvironment(
            1,
            Configuration.fromMap(
                Map.of(
                    "rest.bind-address", "127.0.0.1",
                    "restart-strategy.exponential-delay.initial-backoff", "10 ms")));
    Pipeline pipeline = Pipeline.create("test", env).storage(rig.path("storage"));
    pipeline.createSink("out", table.sink().build());
    pipeline.appendFlow("rows", "out", env.fromData("ten").map(Long::parseLong));
    assertThatThrownBy(pipeline::run).hasRootCauseInstanceOf(NumberFormatException.class);
  }

  @Test
  void aFieldThatPendingBatchesHoldCannotBeRenamed() throws Exception {
    var feed = new Feed().upTo(10);
    var handled = Shared.of(new CopyOnWriteArrayList<Long>());
    for (String field : List.of("to", "destination", "to")) {
      boolean first = rig.run == null;
      rig.define()
          .foreachBatchSink(
              "out",
              Row.class,
              batch -> {
                if (first) {
                  throw new IOException("Not yet");
                }
                batch.forEach(row -> handled.get().add(row.getFieldAs(0)));
              })
          .maxRows(1)
          .retries(0);
      rig.pipeline.appendFlow(
          "rows",
          "out",
          feed.end().in(rig.env).map(Row::of, Types.ROW_NAMED(new String[] {field}, Types.LONG)));
      rig.start();
      if (first || field.equals("destination")) {
        Rig.assertRefused(rig.run::awaitTermination)
            .hasMessageContaining(first ? "Not yet" : "differ in the field 'to'");
      }
    }
    rig.run.awaitTermination();
    assertThat(handled.get()).containsExactlyInAnyOrderElementsOf(Rig.numbers(10));
  }

  @Test
  void aFieldThatSqlTakesForOpaqueSaysHowToTypeIt() throws Exception {
    for (Schema schema :
        List.of(
            Schema.derived(),
            Schema.newBuilder().column("value", "BIGINT").column("day", "DATE").build())) {
      rig.define().createSink("out", table.sink().build());
      rig.pipeline.appendFlow(
          "rows",
          "out",
          StreamTableEnvironment.create(rig.env)
              .fromDataStream(
                  rig.env.fromSequence(0, 9).map(day -> new Stay(day, LocalDate.ofEpochDay(day))),
                  schema));
      if (schema.getColumns().isEmpty()) {
        Rig.assertRefused(rig.pipeline::validate)
            .hasMessageContainingAll("'day'", "Schema.newBuilder()");
      }
    }
    rig.pipeline.run();
    assertThat(table.numbers()).isEqualTo(Rig.numbers(10));
  }
}
