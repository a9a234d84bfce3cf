package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Table.column;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.Flow;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.spi.SinkSpec;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.UUID;
import org.apache.flink.types.Row;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An error leads to its row or its step, and shows none of the row's other data. */
class BadRowsITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  public record Order(Long id, String amount, BigDecimal price, String card) {}

  @BeforeEach
  void oneSubtask() throws IOException {
    rig.parallelism = 1;
    rig.set("restart-strategy.type", "none");
    table.defineKeyed(
        column("id", "long"),
        column("amount", "long"),
        column("price", "decimal(38,18)"),
        column("card", "string"));
  }

  private Flow<Order> orders(SinkSpec sink, Order bad) {
    Flow<Order> flow =
        rig.define(
            sink,
            env ->
                env.fromData(
                    new Order(1L, "1", null, "SECRET"), bad, new Order(3L, "1", null, "SECRET")));
    rig.pipeline.storage(rig.path(UUID.randomUUID().toString()));
    return flow;
  }

  private void assertFailsWith(String ending) {
    assertRefused(rig.pipeline::run)
        .hasMessageStartingWith("Flow 'rows'")
        .hasMessageEndingWith(ending)
        .satisfies(failure ->
            assertThat(ExceptionUtils.stringifyException(failure)).doesNotContain("SECRET"));
  }

  @Test
  void aCastNamesTheColumnAndTheKeyOrPosition() {
    var bad = new Order(7L, "SECRET", null, "SECRET");
    orders(table.sink().build(), bad);
    assertFailsWith(
        "column 'amount' is not a valid BIGINT. It is row 2 of subtask 1/1 since it started.");
    orders(table.sink().keys("id").build(), bad);
    assertFailsWith("column 'amount' is not a valid BIGINT. The row has the key {\"id\":7}.");
  }

  @Test
  void aRowThatCannotBeConvertedStillShowsItsKey() {
    var bad = new Order(7L, "1", new BigDecimal("1E+30"), "SECRET");
    for (SinkSpec sink :
        List.of(
            table.sink().keys("id").build(),
            Broker.sink(Broker.topic(1)).json().keyColumns("id").build())) {
      orders(sink, bad);
      assertFailsWith("column 'price' overflows DECIMAL(38, 18). The row has the key {\"id\":7}.");
    }
  }

  @Test
  void aNullKeyNamesThePosition() {
    orders(table.sink().keys("id").build(), new Order(null, "1", null, "SECRET"));
    assertFailsWith(
        "column 'id' is null in a row, but the upsert needs it. It is row 2 of its subtask since"
            + " that started.");
  }

  @Test
  void anExpectationNamesItsColumnsIfItIsSql() {
    var bad = new Order(7L, "0", null, "SECRET");
    orders(table.sink().keys("id").build(), bad).expectOrFail("paid", "amount > 0");
    assertFailsWith(
        "the expectation 'paid', which reads 'amount'. The row has the key {\"id\":7}.");
    orders(table.sink().build(), bad).expectOrFail("paid", order -> !order.amount().equals("0"));
    assertFailsWith("the expectation 'paid'. It is row 2 of subtask 1/1 since it started.");
  }

  @Test
  void aRowThatAConditionCannotJudgeIsNeverDropped() throws Exception {
    var bad = new Order(7L, "SECRET", null, "SECRET");
    orders(table.sink().build(), bad).expectOrDrop("paid", "amount > 0");
    assertFailsWith(
        "which reads 'amount': a value is not valid for its cast. It is row 2 of subtask 1/1 since"
            + " it started.");
    try (var rejects = new MemorySink<QuarantinedRow>()) {
      orders(table.sink().build(), bad).expectOrDrop("paid", "amount > 0").quarantineRejects("bad");
      rig.pipeline.createSink("bad", rejects.spec());
      assertThat(rig.pipeline.run().flows().get("rows").rows()).isEqualTo(2);
      assertThat(rejects.rows())
          .singleElement()
          .asString()
          .contains("cannot be checked against the expectation 'paid'");
    }
  }

  @Test
  void aFailureInAUsersStepNamesItsFlow() throws Exception {
    try (var sink = new MemorySink<Long>()) {
      Pipeline pipeline = rig.define();
      pipeline.createSink("out", sink.spec());
      pipeline.appendFlow("sound", "out", rig.env.fromData("1").map(Long::valueOf));
      pipeline.appendFlow(
          "broken",
          "out",
          rig.env
              .fromData("x")
              .keyBy(text -> text)
              .map(text -> Long.valueOf(text) + 1)
              .name("Parse"));
      assertThatThrownBy(pipeline::run)
          .hasMessage(
              "The job failed in flow 'broken', at its step 'Parse':"
                  + " java.lang.NumberFormatException: For input string: \"x\"")
          .hasRootCauseInstanceOf(NumberFormatException.class);

      pipeline = rig.define();
      pipeline.createSink("out", sink.spec());
      pipeline.view("texts", rig.env.fromData("x"));
      pipeline.appendFlow("query", "out", "SELECT CAST(`value` AS BIGINT) AS n FROM texts");
      assertThatThrownBy(pipeline::run)
          .hasMessageStartingWith("The job failed in flow 'query', at its step 'Calc");
    }
  }

  @Test
  void aConditionDoesNotTripOverOtherColumns() throws Exception {
    try (var rejects = new MemorySink<QuarantinedRow>()) {
      orders(table.sink().build(), new Order(7L, "1", new BigDecimal("1E+30"), ""))
          .expect("counted", "id > 0")
          .byName()
          .expectOrFail("named", row -> row.getField("id") != null)
          .quarantineRejects("bad");
      rig.pipeline.createSink("bad", rejects.spec());
      assertThat(rig.pipeline.run().flows().get("rows").expectations().get("counted").failed())
          .isZero();
      assertThat(rejects.rows()).singleElement().asString().contains("column 'price' overflows");
    }
  }

  @Test
  void anEventThatAConditionCannotJudgeIsARejectToo() throws Exception {
    try (var out = new MemorySink<Row>();
        var rejects = new MemorySink<QuarantinedRow>()) {
      rig.define().createSink("out", out.spec());
      rig.pipeline.createSink("bad", rejects.spec());
      rig.pipeline
          .autoCdcFlow(
              "rows",
              "out",
              rig.env.fromData(new Order(1L, "x", null, "a"), new Order(2L, "1", null, "a")))
          .keys("id")
          .sequenceBy("card")
          .flow()
          .expectOrDrop("paid", "amount > 0")
          .quarantineRejects("bad");
      assertThat(rig.pipeline.run().flows().get("rows").rejects()).isOne();
      assertThat(out.rows()).hasSize(1);
    }
  }
}
