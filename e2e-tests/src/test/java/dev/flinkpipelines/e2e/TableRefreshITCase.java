package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Flow;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSource;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a full refresh empties, what it leaves alone, and what it refuses. */
class TableRefreshITCase {
  @RegisterExtension final Rig rig = new Rig();

  private final Table alerts = new Table(rig.path("alerts"));
  private Flow<?> alert;

  public record Plain(long value) {}

  /** Files feed bronze, silver and gold. A sink hangs on the table of that name. */
  private Pipeline medallion(String clean, String alerted, Map<String, String> bronze) {
    Pipeline pipeline = rig.defineWithTables();
    pipeline.streamingTable("bronze", bronze);
    pipeline.appendFlow("ingest", "bronze", rig.numbersFrom(rig.fileSource().build()));
    pipeline.streamingTable(
        "silver", clean.contains("part") ? Map.of("partitionBy", "part") : Map.of());
    pipeline.appendFlow("clean", "silver", clean + " FROM bronze");
    pipeline.materializedView("gold", "SELECT COUNT(*) AS n FROM silver");
    pipeline.createSink("alerts", alerts.sink().build());
    alert = pipeline.appendFlow("alert", "alerts", pipeline.readStream(alerted, Plain.class));
    return pipeline;
  }

  private Pipeline medallion(String alerted) {
    return medallion("SELECT *", alerted, Map.of());
  }

  private List<Long> resets() throws IOException {
    return List.of(
        rig.table("bronze").resets(), rig.table("silver").resets(), rig.table("gold").resets());
  }

  @BeforeEach
  void addRows() throws IOException {
    rig.addFile(0, 10);
  }

  @Test
  void aRefreshGoesDownstreamOnlyAndMayChangeTheSchema() throws Exception {
    medallion("bronze").runAvailable();
    Table silver = rig.table("silver");
    long before = silver.version();
    rig.addFile(10, 12);
    String changed =
        "SELECT CAST(`value` AS STRING) AS `value`, MOD(`value`, 2) AS part, 1 AS `a b`";
    medallion(changed, "bronze", Map.of()).fullRefresh("silver").runAvailable();

    assertThat(resets()).containsExactly(0L, 1L, 1L);
    assertThat(silver.lines()).hasSize(12).contains("[11, 1, 1]");
    assertThat(rig.table("gold").lines()).containsExactly("[12]");
    assertThat(alerts.numbers()).isEqualTo(numbers(12));
    assertThat(silver.actions("metaData").stream().map(metadata -> metadata.get("id")).distinct())
        .hasSize(1);
    assertThat(rig.read(DeltaSource.of(silver.options("versionAsOf=" + before), Plain.class)))
        .hasSize(10);
  }

  @Test
  void aSinkDownstreamIsNamedOrGoesOnFromAfterTheRebuild() throws Exception {
    medallion("silver").runAvailable();
    assertRefused(medallion("silver").fullRefresh("bronze")::runAvailable)
        .hasMessageContaining("flow 'alert' would write its rows to 'alerts' again");

    medallion("silver").fullRefresh("bronze");
    alert.startFromNow();
    rig.pipeline.runAvailable();
    rig.addFile(10, 12);
    medallion("silver").runAvailable();
    assertThat(resets()).containsExactly(1L, 1L, 1L);
    assertThat(alerts.numbers()).isEqualTo(numbers(12));

    medallion("silver").fullRefresh("silver", "alert").runAvailable();
    assertThat(alerts.numbers()).hasSize(24);
    assertThat(rig.table("silver").numbers()).isEqualTo(numbers(12));
  }

  @Test
  void aTableThatForbidsItIsNeverEmptied() throws Exception {
    Map<String, String> kept = Map.of("pipelines.reset.allowed", "FALSE");
    medallion("SELECT *", "bronze", kept).runAvailable();
    assertRefused(medallion("SELECT *", "bronze", kept).fullRefresh("ingest")::validate)
        .hasMessageContaining("Cannot refresh table 'bronze'");
    // The table itself says so too, and the tables downstream of it are left whole.
    assertRefused(medallion("bronze").fullRefreshAll()::runAvailable)
        .hasMessageContaining("pipelines.reset.allowed=false");
    assertThat(resets()).containsOnly(0L);

    medallion("SELECT *", "bronze", kept).fullRefreshAll().runAvailable();
    assertThat(resets()).containsExactly(0L, 1L, 1L);
    assertThat(rig.table("silver").numbers()).isEqualTo(numbers(10));
  }

  @Test
  void rowsThatAreNotThePipelinesOwnAreNeverRemoved() throws Exception {
    rig.write(rig.table("bronze").sink().build(), env -> env.fromSequence(10, 11));
    medallion("bronze").runAvailable();
    assertRefused(medallion("bronze").fullRefreshAll()::runAvailable)
        .hasMessageContaining("table 'bronze' holds rows and was not created by this pipeline");
    assertThat(rig.table("silver").numbers()).isEqualTo(numbers(12));

    rig.define();
    Pipeline other =
        Pipeline.create("other", rig.env).storage(rig.path("other")).tables(rig.path("tables"));
    other.streamingTable("silver");
    other.appendFlow("once", "silver", rig.env.fromSequence(0, 1));
    assertRefused(other.fullRefreshAll()::run).hasMessageContaining("belongs to pipeline 'test'");

    assertRefused(medallion("bronze").storage(rig.path("lost"))::runAvailable)
        .hasMessageContaining("would get them again");
    assertThat(resets()).containsOnly(0L);
    assertThat(rig.table("bronze").numbers()).isEqualTo(numbers(12));
  }

  private Pipeline fed(Feed feed) {
    Pipeline pipeline = rig.defineWithTables();
    pipeline.streamingTable("bronze");
    pipeline.appendFlow("rows", "bronze", feed.in(rig.env));
    return pipeline;
  }

  @Test
  void aRefreshSurvivesCrashesAndDropsPendingCommits() throws Exception {
    var feed = new Feed();
    fed(feed);
    rig.start();
    rig.commit(feed, 10);
    String pending = rig.savepoint(feed.upTo(20));
    rig.run.close();

    rig.restoring(pending);
    fed(feed).fullRefresh("bronze");
    rig.start();
    rig.crash(feed);
    assertThat(rig.table("bronze").resets()).isOne();
    assertThat(rig.table("bronze").numbers()).isEmpty();
    rig.run.close();

    // No checkpoint holds the refresh, and this program does not ask for it.
    fed(feed);
    rig.start();
    rig.commit(feed, 30);
    rig.crash(feed);
    rig.run.stop();
    assertThat(rig.table("bronze").numbers()).isEqualTo(numbers(30));

    rig.restoring(pending);
    assertRefused(fed(feed)::run).hasMessageContaining("replaced the table");
    assertThat(rig.table("bronze").numbers()).isEqualTo(numbers(30));
  }

  @Test
  void aContinuousRunCannotTellARebuildsRowsFromNewOnes() throws Exception {
    Pipeline pipeline = fed(new Feed()).fullRefresh("bronze");
    pipeline.createSink("alerts", alerts.sink().build());
    pipeline.appendFlow("alert", "alerts", "SELECT * FROM bronze").startFromNow();
    assertRefused(pipeline::run).hasMessageContaining("Make the refresh with runAvailable()");
  }

  @Test
  void aTableIsRefreshedWithAllItsFlowsAndItsQuarantine() throws Exception {
    Supplier<Pipeline> program =
        () -> {
          Pipeline pipeline = rig.defineWithTables();
          pipeline.streamingTable("bronze");
          pipeline.streamingTable("odd");
          pipeline
              .appendFlow("ingest", "bronze", rig.numbersFrom(rig.fileSource().build()))
              .expectOrQuarantine("even", value -> value % 2 == 0, "odd");
          pipeline.appendFlow("backfill", "bronze", rig.env.fromSequence(-1, -1));
          return pipeline;
        };
    program.get().runAvailable();
    assertRefused(program.get().fullRefresh("ingest")::validate)
        .hasMessageContaining("also holds the rows of 'backfill'");
    program.get().fullRefresh("bronze").runAvailable();
    assertThat(rig.table("bronze").numbers()).containsExactly(-1L, 0L, 2L, 4L, 6L, 8L);
    assertThat(rig.table("odd").rows()).hasSize(5);
  }

  private Pipeline withSilver(Consumer<Pipeline> silver) {
    Pipeline pipeline = rig.defineWithTables();
    pipeline.streamingTable("bronze");
    pipeline.appendFlow("ingest", "bronze", rig.numbersFrom(rig.fileSource().build()));
    silver.accept(pipeline);
    return pipeline;
  }

  private Flow<Plain> copy(Pipeline pipeline) {
    pipeline.streamingTable("silver");
    return pipeline.appendFlow("clean", "silver", pipeline.readStream("bronze", Plain.class));
  }

  @Test
  void aQuarantineSinkGetsNoRowAgainUnlessItIsNamed() throws Exception {
    Consumer<Pipeline> screened =
        pipeline -> {
          pipeline.createSink("alerts", alerts.sink().build());
          copy(pipeline).expectOrQuarantine("positive", row -> row.value() > 0, "alerts");
        };
    withSilver(screened).runAvailable();
    assertRefused(withSilver(screened).fullRefresh("bronze")::runAvailable)
        .hasMessageContaining("Name 'clean.alerts'");
    withSilver(screened).fullRefresh("bronze", "clean.alerts").runAvailable();
    assertThat(alerts.rows()).hasSize(2);
  }

  @Test
  void aTableThatComesBackOrBecomesAViewIsNotTouchedUnasked() throws Exception {
    withSilver(this::copy).runAvailable();
    withSilver(pipeline -> pipeline.removed("clean")).runAvailable();
    assertRefused(withSilver(this::copy)::runAvailable)
        .hasMessageContaining("would get them again");
    Consumer<Pipeline> view =
        pipeline -> pipeline.materializedView("silver", "SELECT * FROM bronze WHERE `value` < 3");
    assertRefused(withSilver(view)::runAvailable).hasMessageContaining("was a streaming table");
    assertThat(rig.table("silver").numbers()).isEqualTo(numbers(10));
    withSilver(view).fullRefresh("silver").runAvailable();
    assertThat(rig.table("silver").numbers()).isEqualTo(numbers(3));
  }

  @Test
  void aChangedViewDoesNotEmptyATableThatHasAnOutsideSource() throws Exception {
    Function<Integer, Pipeline> program =
        limit ->
            withSilver(pipeline -> {
              pipeline.materializedView("small", "SELECT * FROM bronze WHERE `value` < " + limit);
              pipeline.streamingTable("mixed");
              pipeline.appendFlow("inside", "mixed", "SELECT * FROM small");
              pipeline.appendFlow("outside", "mixed", rig.env.fromSequence(-1, -1));
            });
    program.apply(1).runAvailable();
    assertRefused(program.apply(2)::runAvailable)
        .hasMessageContaining("flow 'outside' would read its source again");
    program.apply(2).fullRefresh("mixed").runAvailable();
    assertThat(rig.table("mixed").numbers()).containsExactly(-1L, 0L, 1L);
  }

  @Test
  void aRefreshBySettingsIsMadeOnceAndThenStandsInNoOnesWay() throws Exception {
    withSilver(this::copy).runAvailable();
    rig.set("flink-pipelines.full-refresh.names", "silver")
        .set("flink-pipelines.full-refresh.id", "1");
    withSilver(this::copy).runAvailable();
    withSilver(
            pipeline -> {
              copy(pipeline);
              pipeline.createSink("alerts", alerts.sink().build());
              pipeline.appendFlow("alert", "alerts", pipeline.readStream("silver", Plain.class));
            })
        .runAvailable();
    assertThat(rig.table("silver").resets()).isOne();
    assertThat(alerts.numbers()).isEqualTo(numbers(10));
  }

  @Test
  void aTableThatComesBackIsRefusedAlsoWhileAnotherFlowIsRemoved() throws Exception {
    withSilver(this::copy).runAvailable();
    withSilver(
            pipeline -> {
              pipeline.removed("clean").createSink("alerts", alerts.sink().build());
              pipeline.appendFlow("other", "alerts", pipeline.readStream("bronze", Plain.class));
            })
        .runAvailable();
    assertRefused(withSilver(this::copy).removed("other")::runAvailable)
        .hasMessageContaining("would get them again");
  }

  @Test
  void aFlowThatReplacesAnotherGoesOnWithItsTable() throws Exception {
    withSilver(this::copy).runAvailable();
    withSilver(
            pipeline -> {
              pipeline.removed("clean").streamingTable("silver");
              pipeline.appendFlow("more", "silver", rig.env.fromSequence(10, 11));
            })
        .runAvailable();
    assertThat(rig.table("silver").numbers()).isEqualTo(numbers(12));
  }
}
