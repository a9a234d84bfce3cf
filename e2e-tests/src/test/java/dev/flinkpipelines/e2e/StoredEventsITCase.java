package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.RunSummary;
import dev.flinkpipelines.delta.DeltaSink;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An event log and its counts in state, as a release stored them. */
class StoredEventsITCase {
  private static final Path FIXTURES = Path.of("src/test/resources/stored-events");

  @RegisterExtension final Rig rig = new Rig();

  static String[] fixtures() {
    return FIXTURES.toFile().list();
  }

  private void runUpTo(long rows) throws Exception {
    var feed = new Feed().upTo(rows);
    rig.define(DeltaSink.path(rig.path("table")).build(), feed::in)
        .expectOrDrop("even", "value % 2 = 0");
    rig.pipeline
        .sendEventLogTo("events")
        .createSink("events", DeltaSink.path(rig.path("events")).build());
    rig.start();
    feed.awaitRead();
    rig.run.stop();
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void theLogIsReadAndItsCountsAreRestoredFromState(String fixture) throws Exception {
    rig.unpack(FIXTURES.resolve(fixture));
    RunSummary stored = rig.define().eventLog().getFirst();
    assertThat(stored.outcome()).isEqualTo(RunSummary.Outcome.STOPPED);
    assertThat(stored.flows())
        .isEqualTo(
            Map.of(
                "rows",
                new RunSummary.FlowCounts(
                    "out", 5, 1, 0, Map.of("even", new RunSummary.ExpectationCounts(5, 5)))));

    FileUtils.deleteDirectory(
        rig.folder.resolve("storage/v1/events/" + stored.run() + "/counts").toFile());
    runUpTo(30);
    assertThat(rig.pipeline.eventLog()).hasSize(2).startsWith(stored);
    assertThat(rig.run.summary().flows().get("rows").rows()).isEqualTo(10);
  }

  @Test
  @EnabledIfSystemProperty(named = "fixture", matches = ".+")
  void writeAFixture() throws Exception {
    runUpTo(10);
    rig.pack(FIXTURES);
  }
}
