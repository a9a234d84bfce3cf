package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Flows whose query is text over the pipeline's views. */
class TextQueryITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  private record Sale(
      long id,
      LocalDate sold,
      LocalDateTime packed,
      Instant paid,
      BigDecimal amount,
      Map<String, Integer> tags) {
    static Sale of(long id) {
      return new Sale(
          id,
          LocalDate.of(2024, 2, 28).plusDays(id),
          LocalDateTime.of(2024, 1, 1, 7, 0).plusHours(id),
          Instant.ofEpochSecond(id),
          new BigDecimal("0.1"),
          new HashMap<>(Map.of("size", (int) id)));
    }
  }

  @Test
  void aRecordsDatesTimesAndDecimalsHaveTheirSqlTypes() throws Exception {
    rig.set("pipeline.object-reuse", "true")
        .define()
        .appendFlow(
            "rows",
            "out",
            """
            SELECT id, sold + INTERVAL '1' DAY AS due, HOUR(packed) AS hours, paid,
              CAST(amount * 3 AS DECIMAL(5, 2)) AS total, tags['size'] AS size
            FROM Sales WHERE sold > DATE '2024-02-28'; -- the view comes later
            """);
    rig.pipeline.view("sales", rig.env.fromSequence(0, 1).map(Sale::of));
    rig.pipeline.createSink("out", table.sink().build());
    assertThat(rig.pipeline.explain()).contains("view sales -> flow rows");
    rig.pipeline.run();
    assertThat(table.rows())
        .containsExactly(
            Map.of(
                "id",
                1L,
                "due",
                LocalDate.of(2024, 3, 1),
                "hours",
                8L,
                "paid",
                Instant.ofEpochSecond(1),
                "total",
                new BigDecimal("0.30"),
                "size",
                1));
  }

  private void defineCounts(Feed feed, String sql) {
    rig.define().createSink("out", table.sink().keys("digit").build());
    rig.pipeline.updateFlow("rows", "out", sql);
    rig.pipeline.view("some-numbers", feed.in(rig.env));
    rig.pipeline.createSink("copy", new Table(rig.path("copy")).sink().build());
    rig.pipeline.appendFlow("copies", "copy", "SELECT * FROM `some-numbers`");
  }

  @Test
  void anUpdatingQueryResumesWithItsStateUnlessItHasChanged() throws Exception {
    var feed = new Feed();
    String counts =
        "SELECT MOD(`value`, 2) AS digit, COUNT(*) AS n FROM `some-numbers` GROUP BY MOD(`value`,"
            + " 2)";
    defineCounts(feed, counts);
    rig.start();
    rig.checkpoint(feed.upTo(10));
    rig.run.stop();

    defineCounts(feed, counts.replace("COUNT(*)", "SUM(`value`)"));
    assertRefused(rig::start).hasMessageContainingAll("Flow 'rows'", "its query has changed");

    defineCounts(feed.upTo(30).end(), counts.replace(" FROM", "\r\nfrom"));
    rig.pipeline.run();
    assertThat(table.rows()).extracting(row -> row.get("n")).containsExactly(15L, 15L);
    assertThat(new Table(rig.path("copy")).numbers()).isEqualTo(Rig.numbers(30));
  }

  @Test
  void everyQuerysProblemIsReportedAtOnce() {
    rig.define().view("sales", rig.env.fromSequence(0, 1).map(Sale::of));
    rig.pipeline.createSink("out", table.sink().build());
    Map.of(
            "typo",
            "SELECT * FROM sale",
            "column",
            "SELECT price FROM sales",
            "syntax",
            "SELEKT 1",
            "updates",
            "SELECT COUNT(*) AS n FROM sales",
            "statement",
            "DROP TABLE sales")
        .forEach((flow, sql) -> rig.pipeline.appendFlow(flow, "out", sql));
    assertThatThrownBy(rig.pipeline::validate)
        .isInstanceOfSatisfying(
            PipelineException.class,
            refusal ->
                assertThat(refusal.details())
                    .extracting(Problem::flow)
                    .containsExactlyInAnyOrder("typo", "column", "syntax", "updates", "statement"))
        .hasMessageContainingAll(
            "Flow 'typo' cannot write to sink 'out': its query reads 'sale'",
            "Did you mean 'sales'?",
            "Column 'price' not found",
            "Use updateFlow(...)");
  }

  @Test
  void aCycleIsNamedAndASinkCannotBeRead() {
    rig.define();
    List.of("a", "b", "c")
        .forEach(sink -> rig.pipeline.createSink(sink, new Table(rig.path(sink)).sink().build()));
    rig.pipeline.appendFlow("there", "b", "SELECT * FROM a");
    rig.pipeline.appendFlow("back", "a", "SELECT * FROM b");
    rig.pipeline.appendFlow("aside", "c", "SELECT * FROM b");
    assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll(
            "cycle: flow 'there' -> sink 'b' -> flow 'back' -> sink 'a' -> flow 'there'.",
            "Flow 'aside' cannot write to sink 'c': its query reads sink 'b', but a sink can only"
                + " be written");
  }

  @Test
  void aFailedValidationLeavesNothingBehind() throws Exception {
    rig.define().createSink("out", table.sink().build());
    rig.pipeline.view("one", rig.env.fromSequence(0, 1));
    rig.pipeline.appendFlow("rows", "out", "SELECT * FROM `one` UNION ALL SELECT * FROM two");
    int operators = rig.env.getTransformations().size();
    assertRefused(rig.pipeline::validate).hasMessageContaining("reads 'two'");
    assertThat(rig.env.getTransformations()).hasSize(operators);

    rig.pipeline.view("two", rig.env.fromSequence(2, 3));
    rig.pipeline.run();
    assertThat(table.numbers()).isEqualTo(Rig.numbers(4));
  }

  @Test
  void aViewThatIsAChangelogIsRefused() {
    rig.define().createSink("out", table.sink().build());
    rig.pipeline.view(
        "changes",
        rig.env.fromData(
            List.of(Row.ofKind(RowKind.DELETE, 1L)),
            Types.ROW_NAMED(new String[] {"id"}, Types.LONG)));
    rig.pipeline.appendFlow("rows", "out", "SELECT * FROM changes");
    assertRefused(rig.pipeline::run)
        .hasMessageContainingAll("Flow 'rows'", "view 'changes'", "DELETE");
  }
}
