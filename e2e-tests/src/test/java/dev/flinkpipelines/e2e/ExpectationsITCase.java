package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.testkit.MemorySink;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.metrics.Counter;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ExpectationsITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Table table = new Table(rig.path("table"));
  private final Table quarantine = new Table(rig.path("quarantine"));

  private List<Long> quarantined() throws IOException {
    return quarantine.rows().stream()
        .map(row -> Long.valueOf(row.get("row").toString().replaceAll("\\D", "")))
        .sorted()
        .toList();
  }

  @Test
  void eachExpectationCountsEveryRow() throws Exception {
    rig.define(table.sink().build(), feed.upTo(100)::in)
        .expectOrDrop("even", row -> row % 2 == 0)
        .expect("small", row -> row < 10);
    rig.start();
    rig.checkpoint(feed);
    eventually(() ->
        assertThat(table.numbers())
            .isEqualTo(numbers(100).stream().filter(row -> row % 2 == 0).toList()));
    Map<String, Long> counts = new HashMap<>();
    Metrics.REPORTER
        .findMetrics(rig.job(), "expectation")
        .forEach((name, metric) ->
            counts.merge(
                name.replaceFirst(".*expectation\\.", ""),
                ((Counter) metric).getCount(),
                Long::sum));
    assertThat(counts)
        .isEqualTo(
            Map.of(
                "even.passed", 50L, "even.failed", 50L, "small.passed", 10L, "small.failed", 90L));
  }

  @Test
  void aFailedExpectationEndsTheJobAndCommitsNothing() throws Exception {
    rig.define(table.sink().build(), feed.upTo(100).end()::in)
        .expectOrFail("small", row -> row < 50);
    assertRefused(rig.pipeline::run)
        .hasMessageContainingAll("'rows'", "'out'", "expectation 'small'");
    assertThat(table.rows()).isEmpty();
  }

  @Test
  void targetAndQuarantineHoldTheInputExactlyAfterFailuresAndARescale() throws Exception {
    long rows = 0;
    for (int parallelism : List.of(2, 3)) {
      rig.parallelism = parallelism;
      rig.define(table.sink().build(), feed::in)
          .expectOrQuarantine("no_threes", row -> row % 3 != 0, "bad");
      rig.pipeline.createSink("bad", quarantine.sink().build());
      rig.start();
      for (int round = 0; round < 2; round++) {
        rows += 100;
        feed.upTo(rows - 50);
        rig.checkpoint(feed);
        feed.upTo(rows).awaitRead();
        rig.crash(feed);
      }
      rig.checkpoint(feed);
      rig.run.stop();
    }
    assertThat(table.numbers())
        .isEqualTo(numbers(rows).stream().filter(row -> row % 3 != 0).toList());
    assertThat(quarantined())
        .isEqualTo(numbers(rows).stream().filter(row -> row % 3 == 0).toList());
    assertThat(quarantine.rows())
        .allSatisfy(row ->
            assertThat(row).containsEntry("flow", "rows").containsEntry("reason", "no_threes"));
  }

  @Test
  void aValueThatOverflowsItsColumnIsQuarantined() throws Exception {
    table.define(Map.of(), Table.column("value", "byte"));
    rig.define(table.sink().build(), feed.upTo(130).end()::in).quarantineRejects("bad");
    rig.pipeline.createSink("bad", quarantine.sink().build());
    rig.pipeline.run();
    assertThat(table.rows()).hasSize(128);
    assertThat(quarantined()).containsExactly(128L, 129L);
    assertThat(quarantine.rows())
        .allSatisfy(row -> assertThat(row.get("reason")).asString().contains("'value'"));
  }

  @Test
  void aNullInANotNullColumnIsQuarantined() throws Exception {
    table.define(Map.of(), Table.column("value", "long", false, "{}"));
    rig.define(
            table.sink().build(),
            env ->
                feed.upTo(10)
                    .end()
                    .in(env)
                    .map(
                        row -> Row.of(row == 3 ? null : row),
                        Types.ROW_NAMED(new String[] {"value"}, Types.LONG)))
        .quarantineRejects("bad");
    rig.pipeline.createSink("bad", quarantine.sink().build());
    rig.pipeline.run();
    assertThat(table.numbers()).hasSize(9).doesNotContain(3L);
    assertThat(quarantine.rows())
        .singleElement()
        .satisfies(row -> assertThat(row.get("reason")).asString().contains("NOT NULL"));
  }

  @Test
  void aRecordTooLargeForItsTopicIsQuarantined() throws Exception {
    String topic =
        Broker.topic(UUID.randomUUID().toString(), 1, Map.of("max.message.bytes", "2000"));
    rig.define(
            Broker.sink(topic).build(),
            env -> feed.upTo(10).end().in(env).map(row -> row == 3 ? "x".repeat(5000) : "" + row))
        .quarantineRejects("bad");
    rig.pipeline.createSink("bad", quarantine.sink().build());
    rig.pipeline.run();
    assertThat(Broker.numbers(topic)).hasSize(9).doesNotContain(3L);
    assertThat(quarantine.rows())
        .singleElement()
        .satisfies(row -> assertThat(row.get("row")).asString().contains("x".repeat(5000)));
  }

  @Test
  void aTestThatMeetsANullCountsAsFailedButDropsNothing() throws Exception {
    var rows = new Feed();
    try (var sink = new MemorySink<DeltaITCase.Address>()) {
      Function<StreamExecutionEnvironment, DataStream<DeltaITCase.Address>> cityless =
          env -> rows.in(env).map(n -> new DeltaITCase.Address(n == 1 ? null : "Oslo", 1));
      rig.define(sink.spec(), cityless).expect("named", address -> !address.city().isEmpty());
      rig.start();
      rig.commit(rows, 3);

      assertThat(sink.rows()).hasSize(3);
      rig.run.close();

      rig.define(sink.spec(), cityless).expectOrDrop("named", address -> !address.city().isEmpty());
      rows.end();
      Rig.assertRefused(rig.pipeline.storage(rig.path("other"))::run)
          .hasMessageContaining("'named' threw");
    }
  }
}
