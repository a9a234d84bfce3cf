package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Table.column;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.delta.DeltaSource;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** CHECK constraints and generated columns. */
class TableRulesITCase {
  private static final Instant NIGHT = Instant.parse("2024-02-29T23:59:59Z");

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  public record Sale(long id, Instant sold, Integer amount, String note) {}

  public record Dated(long id, Instant sold, Integer amount, LocalDate day) {}

  public record Note(long id, String note) {}

  private static String generated(String name, String type, String expression) {
    return column(name, type, true, "{\"delta.generationExpression\":\"" + expression + "\"}");
  }

  private Table sales() throws IOException {
    table.define(
        Map.of("delta.constraints.positive", "amount > 0"),
        column("id", "long"),
        column("sold", "timestamp"),
        column("amount", "integer"),
        column("note", "string"),
        generated("day", "date", "CAST(sold AS DATE)"));
    ObjectNode metadata = table.actions("metaData").getLast();
    metadata.putPOJO("partitionColumns", List.of("day"));
    metadata.withObject("configuration").put("delta.enableDeletionVectors", "true");
    table.commit(
        """
        {"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["deletionVectors"],\
        "writerFeatures":["deletionVectors","checkConstraints","generatedColumns"]}}\
        """,
        "{\"metaData\":" + Table.JSON.writeValueAsString(metadata) + "}");
    return table;
  }

  private List<String> days() throws IOException {
    return table.actions("add").stream()
        .map(add -> add.at("/partitionValues/day").asText())
        .distinct()
        .sorted()
        .toList();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDatePartitionIsGeneratedAndARowThatBreaksAConstraintIsAReject(boolean keyed)
      throws Exception {
    DeltaSink sink = keyed ? sales().sink().keys("id") : sales().sink();
    try (var bad = new MemorySink<QuarantinedRow>()) {
      rig.define(
              sink.build(),
              env ->
                  env.fromData(
                      new Sale(1, NIGHT, 5, "a"),
                      new Sale(2, NIGHT.plusSeconds(1), 5, "b"),
                      new Sale(3, NIGHT, 0, "c"),
                      new Sale(4, NIGHT, null, "d")))
          .quarantineRejects("bad");
      rig.pipeline.createSink("bad", bad.spec());
      assertThat(rig.pipeline.run().flows().get("rows").rejects()).isEqualTo(2);
      assertThat(table.rows()).extracting(row -> row.get("id")).containsExactlyInAnyOrder(1L, 2L);
      assertThat(days()).containsExactly("2024-02-29", "2024-03-01");
      assertThat(bad.rows())
          .extracting(QuarantinedRow::reason)
          .containsOnly(
              "a row does not meet the CHECK constraint 'positive' (amount > 0), which reads"
                  + " 'amount'.");
    }
  }

  @Test
  void anUpsertMovesARowToItsNewGeneratedPartition() throws Exception {
    sales();
    for (Instant sold : List.of(NIGHT, NIGHT.plusSeconds(1))) {
      rig.write(table.sink().keys("id").build(), env -> env.fromData(new Sale(1, sold, 5, "a")));
    }
    assertThat(
            rig.read(
                DeltaSource.of(table.options("endingVersion=" + table.version()), Dated.class)))
        .containsExactly(new Dated(1, NIGHT.plusSeconds(1), 5, LocalDate.of(2024, 3, 1)));
  }

  @Test
  void aGeneratedColumnThatTheFlowSuppliesMustAgree() throws Exception {
    sales();
    rig.write(
        table.sink().build(),
        env -> env.fromData(new Dated(1, NIGHT, 5, LocalDate.of(2024, 2, 29))));
    assertRefused(() ->
            rig.write(
                table.sink().build(),
                env -> env.fromData(new Dated(2, NIGHT, 5, LocalDate.of(2024, 3, 1)))))
        .hasMessageContainingAll(
            "'rows'", "generated column 'day'", "'sold', 'day'", "row 1 of subtask");
    assertThat(table.rows()).hasSize(1);
  }

  @Test
  void anUpsertThatWouldKeepAValueUncheckedIsRefused() throws Exception {
    sales();
    assertRefused(
            () -> rig.write(table.sink().keys("id").build(), env -> env.fromData(new Note(1, "a"))))
        .hasMessageContainingAll("generated column 'day'", "'sold'", "give the flow that column");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          md5(value) <> '' | the function 'md5'
          value RLIKE 'a' | 'RLIKE'
          at > current_timestamp | CURRENT_TIMESTAMP
          at + INTERVAL 1 DAY > at | INTERVAL
          date_format(at, 'YYYY-ww') <> '' | 'YYYY'
          date_trunc('decade', at) < at | 'decade'
          CAST(value AS BINARY) IS NULL | BINARY
          gone > 0 | 'gone', which is no column
          code = 'a' | padding or collation
          """)
  void anyOtherExpressionIsRefusedByName(String expression, String named) throws Exception {
    table.define(
        Map.of("delta.constraints.odd", expression),
        column("value", "string"),
        column("at", "timestamp"),
        column("code", "string", true, "{\"__CHAR_VARCHAR_TYPE_STRING\":\"char(3)\"}"));
    assertRefused(() -> rig.write(table.sink().build(), env -> env.fromData("a")))
        .hasMessageContainingAll("CHECK constraint 'odd'", named);
    assertThat(table.version()).isZero();
  }

  @Test
  void aConstraintThatIsAddedMeanwhileHoldsForPendingRows() throws Exception {
    var feed = new Feed();
    table.define(Map.of(), column("value", "long"));
    rig.define(table.sink().build(), feed::in);
    rig.start();
    rig.commit(feed, 10);
    table.define(Map.of("delta.constraints.small", "value < 20"), column("value", "long"));
    rig.commit(feed, 20);
    rig.checkpoint(feed.upTo(21));
    assertRefused(rig.run::awaitTermination)
        .hasMessageContainingAll("another writer changed the table", "CHECK constraint 'small'");
    table.awaitNumbers(20);
  }

  @Test
  void aHandlersWriteMeetsTheRulesToo() throws Exception {
    SinkSpec sink = sales().sink().build();
    rig.parallelism = 1;
    rig.define().foreachBatchSink("out", Sale.class, batch -> batch.writeTo("sales", sink));
    rig.pipeline.appendFlow(
        "rows",
        "out",
        rig.env.fromData(new Sale(1, NIGHT, 5, "a"), new Sale(2, NIGHT, -1, "SECRET")));
    assertRefused(rig.pipeline::run)
        .hasMessageContainingAll("'positive'", "row 2 of this write of batch 0")
        .hasMessageNotContaining("SECRET");
  }

  @Tag("interop")
  @ParameterizedTest
  @ValueSource(strings = {"none", "name"})
  void sparkGoesOnEnforcingTheRulesAndFindsOurRowsByThem(String mapping) throws Exception {
    String name = Spark.name(table);
    Spark.sql(
        """
        CREATE TABLE %s (id BIGINT, sold TIMESTAMP, amount INT, day DATE GENERATED ALWAYS AS (CAST(sold AS DATE)),
          gross DECIMAL(14, 2) GENERATED ALWAYS AS (amount * 1.19))
        USING delta PARTITIONED BY (day) TBLPROPERTIES ('delta.columnMapping.mode' = '%s', 'delta.checkpointInterval' = 2)
        """
            .formatted(name, mapping));
    Spark.sql(
        "ALTER TABLE "
            + name
            + " ADD CONSTRAINT sane CHECK (amount BETWEEN -1 AND 100 AND id NOT IN (13, -13))");
    try (var bad = new MemorySink<QuarantinedRow>()) {
      rig.define(
              table.sink().mergeSchema().build(),
              env ->
                  env.fromData(
                      new Sale(1, NIGHT, 100, "new"),
                      new Sale(2, NIGHT.plusSeconds(1), -1, null),
                      new Sale(13, NIGHT, 1, ""),
                      new Sale(4, NIGHT, null, "")))
          .quarantineRejects("bad");
      rig.pipeline.createSink("bad", bad.spec());
      rig.pipeline.run();
      assertThat(bad.rows()).hasSize(2);
    }
    // Spark derives a filter of partitions from this one.
    assertThat(Spark.sql("SELECT id, day, gross, note FROM " + name + " WHERE sold < '2024-03-01'"))
        .containsExactly("{\"id\":1,\"day\":\"2024-02-29\",\"gross\":119.00,\"note\":\"new\"}");
    assertThatThrownBy(() ->
            Spark.sql(
                "INSERT INTO " + name + " (id, sold, amount, note) VALUES (4, now(), NULL, '')"))
        .hasMessageContaining("sane");
    JsonNode commit =
        Table.JSON.readTree(Spark.sql("DESCRIBE HISTORY " + name + " LIMIT 1").getFirst());
    assertThat(
            Stream.of(
                "/operationParameters/pipeline",
                "/operationParameters/flow",
                "/operationMetrics/numOutputRows"))
        .extracting(field -> commit.at(field).asText())
        .containsExactly("test", "rows", "2");
  }

  @Test
  void aTableWithRulesIsCompactedAndCheckpointed() throws Exception {
    var feed = new Feed();
    rig.parallelism = 1;
    rig.define(
        sales().sink().autoCompact(true).build(),
        env -> feed.in(env).map(id -> new Sale(id, NIGHT, 1, "")));
    rig.start();
    for (int rows = 1; rows <= 12; rows++) {
      rig.commit(feed, rows);
    }
    Rig.eventually(() -> {
      assertThat(table.actions("remove")).isNotEmpty();
      assertThat(table.checkpoints()).isNotEmpty();
    });
    assertThat(table.rows())
        .hasSize(12)
        .allMatch(row -> row.get("day").equals(LocalDate.of(2024, 2, 29)));
  }
}
