package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSource;
import java.nio.file.Path;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Resumes a pipeline with tables from what a triggered run stored. Never replace a fixture. {@code
 * -Dfixture=NAME} adds one for a new format version.
 */
class StoredTablesITCase {
  private static final Path FIXTURES = Path.of("src/test/resources/stored-tables");

  @RegisterExtension final Rig rig = new Rig();

  static String[] fixtures() {
    return FIXTURES.toFile().list();
  }

  private void run(long from, long to) throws Exception {
    var input = new Table(rig.path("input"));
    rig.write(input.sink().build(), env -> env.fromSequence(from, to - 1));
    Pipeline pipeline = rig.defineWithTables();
    pipeline.streamingTable("bronze");
    pipeline.appendFlow(
        "ingest",
        "bronze",
        rig.env.fromSource(
            DeltaSource.of(input.options(), Long.class),
            WatermarkStrategy.noWatermarks(),
            "input"));
    pipeline.materializedView(
        "gold",
        "SELECT MOD(`value`, 2) AS odd, COUNT(*) AS n FROM bronze GROUP BY MOD(`value`, 2)");
    pipeline.materializedView("large", "SELECT COUNT(*) AS n FROM gold WHERE n > 5");
    pipeline.runAvailable();
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void tablesGoOnWithoutARebuild(String fixture) throws Exception {
    rig.unpack(FIXTURES.resolve(fixture));
    run(10, 15);
    assertThat(rig.table("gold").lines()).containsExactly("[0, 8]", "[1, 7]");
    assertThat(rig.table("large").lines()).containsExactly("[2]");
    assertThat(rig.table("gold").resets() + rig.table("large").resets()).isZero();
  }

  @Test
  @EnabledIfSystemProperty(named = "fixture", matches = ".+")
  void writeAFixture() throws Exception {
    run(0, 10);
    rig.pack(FIXTURES);
  }
}
