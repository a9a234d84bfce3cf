package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.CdcFlow;
import dev.flinkpipelines.delta.DeltaSource;
import java.nio.file.Path;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Resumes AUTO CDC flows from stored state. Never replace a fixture. {@code -Dfixture=NAME} adds
 * one for a new format version.
 */
class StoredCdcITCase {
  private static final Path FIXTURES = Path.of("src/test/resources/stored-cdc");

  @RegisterExtension final Rig rig = new Rig();

  public record Change(int id, String city, String operation, long sequence) {}

  static String[] fixtures() {
    return FIXTURES.toFile().list();
  }

  private void run(Change... changes) throws Exception {
    var input = new Table(rig.path("input"));
    rig.write(input.sink().build(), env -> env.fromData(changes));
    rig.defineWithTables();
    flow("latest", input).truncateWhen(change -> change.operation().equals("truncate"));
    flow("history", input)
        .storedAsScdType(2)
        .flow()
        .expectOrDrop("keyed", change -> change.id() > 0);
    rig.pipeline.runAvailable();
  }

  private CdcFlow<Change> flow(String table, Table input) {
    rig.pipeline.streamingTable(table);
    return rig.pipeline
        .autoCdcFlow(
            table,
            table,
            rig.env.fromSource(
                DeltaSource.of(input.options(), Change.class),
                WatermarkStrategy.noWatermarks(),
                "input"))
        .keys("id")
        .sequenceBy("sequence")
        .deleteWhen(change -> change.operation().equals("delete"))
        .exceptColumns("operation", "sequence");
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void rowsTombstonesAndTruncatesStillKeepLateEventsOut(String fixture) throws Exception {
    rig.unpack(FIXTURES.resolve(fixture));
    run(
        new Change(1, "late", "upsert", 4),
        new Change(2, "late", "upsert", 4),
        new Change(3, "early", "upsert", 1),
        new Change(4, "new", "upsert", 3));
    assertThat(rig.table("latest").lines()).containsExactly("[1, kept]", "[4, new]");
    assertThat(rig.table("history").lines())
        .containsExactly(
            "[1, kept, 5, null]",
            "[1, late, 4, 5]",
            "[2, late, 4, 5]",
            "[3, early, 1, null]",
            "[4, new, 3, null]");
  }

  @Test
  @EnabledIfSystemProperty(named = "fixture", matches = ".+")
  void writeAFixture() throws Exception {
    run(
        new Change(0, null, "truncate", 2),
        new Change(1, "kept", "upsert", 5),
        new Change(2, null, "delete", 5));
    rig.pack(FIXTURES);
  }
}
