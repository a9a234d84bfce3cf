package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.Pipeline;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Streaming tables: how they are declared, fed and read. */
class TablesITCase {
  @RegisterExtension final Rig rig = new Rig();

  public record Plain(long value) {}

  public record Tagged(int value, String tag, LocalDateTime seen) {}

  public record Change(long value, String _change_type) {}

  private Pipeline bronzeFromFiles(Map<String, String> options) {
    Pipeline pipeline = rig.defineWithTables();
    pipeline.streamingTable("bronze", options);
    pipeline.appendFlow("ingest", "bronze", rig.numbersFrom(rig.fileSource().build()));
    return pipeline;
  }

  @Test
  void readersSeeWhatIsCommittedAndALateOneGetsItAll() throws Exception {
    var feed = new Feed();
    Runnable base =
        () -> {
          Pipeline pipeline = rig.checkpointEvery(100).defineWithTables();
          // Readers come before what they read.
          pipeline.appendFlow("copy", "silver", "SELECT * FROM bronze");
          pipeline.streamingTable("silver");
          pipeline.streamingTable("bronze");
          pipeline
              .appendFlow("ingest", "bronze", feed.in(rig.env))
              .expectOrDrop("small", value -> value < 50 || value >= 60);
        };
    base.run();
    rig.start();
    feed.upTo(60);
    rig.table("silver").awaitNumbers(50);
    rig.crash(feed);
    rig.run.stop();

    base.run();
    rig.pipeline.createSink("out", new Table(rig.path("out")).sink().build());
    rig.pipeline.createSink("news", new Table(rig.path("news")).sink().build());
    rig.pipeline.appendFlow("late", "out", rig.pipeline.readStream("silver", Plain.class));
    rig.pipeline
        .appendFlow("new", "news", rig.pipeline.readStream("silver", Plain.class))
        .startFromNow();
    rig.start();
    new Table(rig.path("out")).awaitNumbers(50);
    // The readers end with the flow that feeds them.
    feed.upTo(62).end();
    rig.run.awaitTermination();
    assertThat(new Table(rig.path("out")).numbers())
        .hasSize(52)
        .isEqualTo(rig.table("bronze").numbers());
    assertThat(new Table(rig.path("news")).numbers()).containsExactly(60L, 61L);

    base.run();
    assertThat(rig.start().job()).isEmpty();
  }

  @Test
  void theColumnsOfSeveralFlowsAreMergedAsTheyCome() throws Exception {
    rig.addFile(0, 2);
    bronzeFromFiles(Map.of()).runAvailable();

    Pipeline pipeline = bronzeFromFiles(Map.of());
    pipeline.appendFlow(
        "backfill",
        "bronze",
        rig.env.fromData(new Tagged(7, "old", LocalDateTime.of(2001, 1, 1, 0, 0))));
    pipeline.streamingTable("silver");
    pipeline.appendFlow("copy", "silver", pipeline.readStream("bronze", Row.class));
    pipeline.runAvailable();
    assertThat(rig.table("silver").lines())
        .containsExactly("[0, null, null]", "[1, null, null]", "[7, old, 2001-01-01T00:00]");
  }

  @Test
  void aTableIsDescribedAsItIsDeclaredAndStaysWhenItIsRemoved() throws Exception {
    rig.addFile(0, 3);
    bronzeFromFiles(Map.of("comment", "It's \"raw\"", "properties.quality", "bronze"))
        .runAvailable();
    Table bronze = rig.table("bronze");
    JsonNode first = bronze.actions("metaData").getLast();
    assertThat(first.get("description").asText()).isEqualTo("It's \"raw\"");
    assertThat(first.at("/configuration/quality").asText()).isEqualTo("bronze");
    assertThat(first.at("/configuration/pipelines.owner").asText()).isEqualTo("test");

    Map<String, String> changed =
        Map.of(" Comment", "Raw", "clusterBy", "VALUE", "delta.logRetentionDuration", "60 days");
    for (int run = 0; run < 2; run++) {
      bronzeFromFiles(changed).runAvailable();
    }
    assertThat(bronze.actions("metaData"))
        .hasSize(2)
        .last()
        .satisfies(second -> {
          assertThat(second.get("description").asText()).isEqualTo("Raw");
          assertThat(second.at("/configuration/delta.logRetentionDuration").asText())
              .isEqualTo("interval 60 days");
        });
    assertThat(bronze.actions("domainMetadata"))
        .singleElement()
        .asString()
        .contains("clusteringColumns", "value");

    Pipeline without = rig.defineWithTables().removed("ingest");
    without.streamingTable("other");
    without.appendFlow("once", "other", rig.env.fromSequence(0, 1));
    without.run();
    assertThat(bronze.numbers()).isEqualTo(Rig.numbers(3));
  }

  @Test
  void aTableWithKeysGivesItsChanges() throws Exception {
    for (int run = 0; run < 2; run++) {
      rig.addFile(0, 2);
      Pipeline pipeline = bronzeFromFiles(Map.of("keys", "value"));
      pipeline.streamingTable("log");
      pipeline.appendFlow("changes", "log", pipeline.readStream("bronze", Change.class));
      pipeline.streamingTable("mirror", Map.of("keys", "value"));
      pipeline.updateFlow("mirror", "mirror", pipeline.readStream("bronze", Row.class));
      pipeline.runAvailable();
    }
    assertThat(rig.table("log").lines())
        .containsExactly(
            "[0, delete]",
            "[0, insert]",
            "[0, insert]",
            "[1, delete]",
            "[1, insert]",
            "[1, insert]");
    assertThat(rig.table("mirror").numbers()).isEqualTo(Rig.numbers(2));
  }

  @Test
  void anotherWritersDeleteStopsReadersUnlessTheTableSkipsIt() throws Exception {
    Function<Map<String, String>, Pipeline> program =
        options -> {
          Pipeline pipeline = bronzeFromFiles(options);
          pipeline.streamingTable("silver");
          pipeline.appendFlow("copy", "silver", pipeline.readStream("bronze", Plain.class));
          return pipeline;
        };
    rig.addFile(0, 2);
    program.apply(Map.of()).runAvailable();
    rig.table("bronze").remove(rig.table("bronze").actions("add"));
    rig.addFile(2, 4);
    Rig.assertRefused(program.apply(Map.of())::runAvailable)
        .hasMessageContaining("give the table the option 'skipChangeCommits'");
    program.apply(Map.of("skipChangeCommits", "true")).runAvailable();
    assertThat(rig.table("silver").numbers()).isEqualTo(Rig.numbers(4));
  }

  @Test
  void explainShowsTablesAndTheirEdges() {
    Pipeline pipeline = bronzeFromFiles(Map.of());
    pipeline.materializedView("gold", "SELECT COUNT(*) AS n FROM bronze");
    assertThat(pipeline.explain())
        .isEqualTo(
            """
            pipeline test
              source numbers of ingest -> flow ingest
              flow ingest -> table bronze
              table bronze -> flow gold
              flow gold -> materialized view gold
            """);
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        mistake(
            "Did you mean 'bronze'?",
            pipeline ->
                pipeline.appendFlow("f", "other", pipeline.readStream("bronce", Plain.class))),
        mistake(
            "cannot be read as Integer",
            pipeline ->
                pipeline.appendFlow("f", "bronze", pipeline.readStream("other", Tagged.class))),
        mistake(
            "cycle: bronze -> bronze",
            pipeline ->
                pipeline.appendFlow("f", "bronze", pipeline.readStream("bronze", Plain.class))),
        mistake(
            "part of a cycle",
            pipeline -> pipeline.appendFlow("f", "bronze", "SELECT * FROM bronze")),
        mistake(
            "is BIGINT in one flow into the table, and STRING in another",
            pipeline -> pipeline.appendFlow("f", "bronze", "SELECT 'a' AS `value`")),
        mistake("Table 'idle' has no flow", pipeline -> pipeline.streamingTable("idle")),
        mistake(
            "A table has the name of sink 'Bronze'",
            pipeline -> pipeline.createSink("Bronze", "delta", Map.of("path", "/x"))),
        mistake(
            "a refresh could mean either",
            pipeline -> pipeline.appendFlow("bronze", "other", "SELECT * FROM bronze")),
        mistake(
            "needs a String field _change_type",
            pipeline -> {
              pipeline.materializedView("gold", "SELECT MAX(`value`) AS `value` FROM bronze");
              pipeline.appendFlow("f", "other", pipeline.readStream("gold", Plain.class));
            }),
        mistake(
            "holds only what its query gives",
            pipeline -> {
              pipeline.materializedView("gold", "SELECT * FROM bronze");
              pipeline.appendFlow("f", "gold", "SELECT * FROM other");
            }),
        mistake(
            "are in the same place",
            pipeline -> {
              pipeline.materializedView("a", Map.of("path", "/lake/x"), "SELECT * FROM bronze");
              pipeline.materializedView(
                  "b", Map.of("path", "file:///lake/x/"), "SELECT * FROM bronze");
            }),
        mistake(
            "that the pipeline sets",
            pipeline ->
                pipeline.materializedView(
                    "a", Map.of("properties.pipelines.owner", "x"), "SELECT * FROM bronze")));
  }

  private static Arguments mistake(String message, Consumer<Pipeline> declaration) {
    return Arguments.of(message, declaration);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("mistakes")
  void aMistakeIsRefusedBeforeSubmission(String message, Consumer<Pipeline> declaration) {
    Pipeline pipeline = bronzeFromFiles(Map.of());
    pipeline.streamingTable("other");
    pipeline.appendFlow("once", "other", rig.env.fromSequence(0, 1));
    declaration.accept(pipeline);
    Rig.assertRefused(pipeline::validate).hasMessageContaining(message);
  }

  /**
   * Each table reads the one before it twice, so there are 2^39 ways from the last to the first.
   */
  @Test
  void aLadderOfTablesIsPlannedWithoutWalkingEveryWay() {
    Pipeline pipeline = rig.defineWithTables();
    pipeline.streamingTable("t0");
    pipeline.appendFlow("first", "t0", rig.env.fromSequence(0, 1));
    for (int i = 1; i < 40; i++) {
      pipeline.streamingTable("t" + i);
      for (String side : List.of("left", "right")) {
        pipeline.appendFlow(side + i, "t" + i, pipeline.readStream("t" + (i - 1), Long.class));
      }
    }
    pipeline.compile();
    assertThat(rig.env.getStreamGraph().getSourceIDs()).hasSize(79);
  }

  @Test
  void aViewKeepsAKeyWhoseNameIsPartOfAPartitionColumns() throws Exception {
    for (int run = 0; run < 2; run++) {
      rig.addFile(0, 1);
      Pipeline pipeline = bronzeFromFiles(Map.of());
      pipeline.materializedView(
          "counts",
          Map.of("partitionBy", "valid"),
          "SELECT id, valid, COUNT(*) AS n FROM (SELECT CAST(`value` AS STRING) AS id, `value` AS"
              + " valid FROM bronze) GROUP BY id, valid");
      pipeline.runAvailable();
    }
    assertThat(rig.table("counts").actions("commitInfo"))
        .anyMatch(commit -> commit.at("/operationMetrics/numTargetRowsUpdated").asInt() == 1);
  }

  @Test
  void aViewDividesIntegersAsFlinkDoes() throws Exception {
    rig.addFile(0, 4);
    Pipeline pipeline = bronzeFromFiles(Map.of());
    pipeline.materializedView(
        "means", "SELECT AVG(`value`) AS mean, MAX(`value`) / 2 AS half FROM bronze");

    pipeline.runAvailable();

    assertThat(rig.table("means").rows()).containsExactly(Map.of("mean", 1L, "half", 1L));
  }
}
