package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.kafka.KafkaSink;
import dev.flinkpipelines.testkit.MemorySink;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Testing a pipeline as its users do. */
class TestKitITCase {
  @RegisterExtension final Rig rig = new Rig();

  public record Sale(String shop, int version, Integer amount) {}

  private Pipeline withSales() {
    rig.define()
        .view(
            "sales",
            rig.env.fromData(
                new Sale("a", 2, 5),
                new Sale("b", 1, 7),
                new Sale("a", 1, 2),
                new Sale("c", 1, null)));
    return rig.pipeline;
  }

  @Test
  void aQuerysRowsAndItsEndStateAreReadable() throws Exception {
    try (var rows = new MemorySink<Row>();
        var totals = new MemorySink<Row>();
        var keyed = new MemorySink<Row>("shop")) {
      Pipeline pipeline = withSales();
      pipeline.createSink("rows", rows.spec());
      pipeline.createSink("totals", totals.spec());
      pipeline.createSink("keyed", keyed.spec());
      pipeline
          .appendFlow("rows", "rows", "SELECT shop, amount * 2 AS twice FROM sales")
          .expectOrDrop("large", "twice > 4")
          .byName()
          .expectOrDrop("not_b", row -> !row.getField("shop").equals("b"));
      pipeline.updateFlow("totals", "totals", "SELECT COUNT(*) AS sales FROM sales GROUP BY shop");
      pipeline
          .updateFlow(
              "keyed", "keyed", "SELECT shop, SUM(amount) AS total FROM sales GROUP BY shop")
          .expectOrDrop("sold", row -> row.getField("total") != null);
      pipeline.run();
      assertThat(rows.rows())
          .singleElement()
          .hasToString("+I[a, 10]")
          .returns(10, row -> row.getField("twice"));
      assertThat(totals.rows())
          .extracting(row -> row.getField("sales"))
          .containsExactlyInAnyOrder(2L, 1L, 1L);
      assertThat(keyed.rows())
          .extracting(Row::toString)
          .containsExactlyInAnyOrder("+I[a, 7]", "+I[b, 7]");
    }
  }

  /** Stands for production code, whose sinks cannot be reached from here. */
  private void production() throws Exception {
    Pipeline pipeline = withSales();
    DataStream<Sale> sales =
        pipeline.view("again", rig.env.fromData(new Sale("a", 2, 5), new Sale("a", 1, 2)));
    pipeline.createSink(
        "latest",
        "delta",
        Map.of("path", rig.path("latest"), "Keys", "shop", "sequenceBy", "version"));
    pipeline.createSink(
        "alerts",
        KafkaSink.servers("127.0.0.1:1").topic("alerts").json().keyColumns("shop").build());
    pipeline.createSink("history", DeltaSink.path(rig.path("history")).build());
    pipeline.appendFlow("latest", "latest", sales);
    pipeline.appendFlow("alerts", "alerts", sales);
    pipeline
        .autoCdcFlow("history", "history", sales)
        .keys("shop")
        .sequenceBy("version")
        .storedAsScdType(2);
    pipeline.run();
  }

  @Test
  void aDeclaredSinkCanBeReplacedAndKeepsItsMeaning() throws Exception {
    try (var latest = MemorySink.<Sale>replacing("latest");
        var alerts = MemorySink.<Sale>replacing("alerts");
        var history = MemorySink.<Row>replacing("history")) {
      production();
      assertThat(latest.rows()).containsExactly(new Sale("a", 2, 5));
      assertThat(alerts.rows()).hasSize(2);
      assertThat(history.rows())
          .extracting(Row::toString)
          .containsExactlyInAnyOrder("+I[a, 1, 2, 1, 2]", "+I[a, 2, 5, 2, null]");
      assertThat(rig.folder.toFile().list()).containsExactly("storage");
    }
  }

  @Test
  void aMisspelledReplacementDoesNotLetTheRealSinkBeWritten() {
    try (var _ = MemorySink.replacing("lattest")) {
      assertRefused(this::production).hasMessageContaining("Did you mean 'latest'?");
    }
  }

  @Test
  void aWrongConditionIsRefusedBeforeSubmission() {
    try (var rows = new MemorySink<Row>()) {
      withSales().createSink("out", rows.spec());
      rig.pipeline
          .appendFlow("rows", "out", "SELECT * FROM sales")
          .expect("typo", "amont > 0")
          .expect("number", "amount")
          .expect("cut", "amount >")
          .expect("deep", "(".repeat(5000) + "true")
          .expect("cast", "true" + "::string::boolean".repeat(100));
      assertRefused(rig.pipeline::validate)
          .hasMessageContainingAll(
              "5 problems",
              "'amont'",
              "'amount' is",
              "needs a condition",
              "ends too early",
              "levels deep");
    }
  }

  @Test
  void aReplacedTopicKeepsTheKeyOfItsRawRecords() throws Exception {
    try (var topic = MemorySink.<Row>replacing("out")) {
      rig.parallelism = 1;
      rig.define().createSink("out", KafkaSink.servers("127.0.0.1:1").topic("raw").build());
      List<Row> changes =
          List.of(
              Row.of("k", "a"),
              Row.ofKind(RowKind.UPDATE_AFTER, "k", "b"),
              Row.of("l", "a"),
              Row.ofKind(RowKind.DELETE, "l", null));
      rig.pipeline.updateFlow(
          "rows",
          "out",
          rig.env.fromData(
              changes, Types.ROW_NAMED(new String[] {"key", "value"}, Types.STRING, Types.STRING)));
      rig.pipeline.run();
      assertThat(topic.rows()).extracting(Row::toString).containsExactly("+I[k, b]");
    }
  }
}
