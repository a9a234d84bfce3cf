package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.DeltaSource;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Resumes Delta sources that were stopped in the middle of a file. Never replace a fixture. {@code
 * -Dfixture=NAME} adds one for a new format version.
 */
class StoredSourceITCase {
  private static final Path FIXTURES = Path.of("src/test/resources/stored-sources");
  private static final int ROWS = 3000;

  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));
  private final Table copy = new Table(rig.path("copy"));

  static String[] fixtures() {
    return FIXTURES.toFile().list();
  }

  private void define(long nanosARow) {
    rig.define(
        copy.sink().build(),
        env ->
            env.fromSource(
                    DeltaSource.of(table.options("versionAsOf=latest"), Long.class),
                    noWatermarks(),
                    "table")
                .map(n -> {
                  LockSupport.parkNanos(nanosARow);
                  return n;
                }));
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void aSourceGoesOnExactly(String fixture) throws Exception {
    rig.unpack(FIXTURES.resolve(fixture));
    assertThat(copy.numbers()).hasSizeBetween(1, ROWS / 2);
    define(0);
    rig.pipeline.run();
    assertThat(copy.numbers()).isEqualTo(numbers(ROWS));
  }

  @Test
  @EnabledIfSystemProperty(named = "fixture", matches = ".+")
  void writeAFixture() throws Exception {
    // Each key comes twice, so that the files have deletion vectors.
    rig.write(
        table.sink().keys("value").maxRecordsPerFile(700).build(),
        env -> env.fromSequence(0, 2 * ROWS - 1).map(n -> n / 2));
    define(20_000_000);
    rig.start();
    eventually(
        () -> assertThat(Metrics.sum(rig.job(), "Flow rows", "numRecordsIn")).isGreaterThan(20));
    rig.checkpoint();
    rig.run.awaitCommit("rows", 1, Rig.PATIENCE);
    rig.run.close();
    rig.pack(FIXTURES);
  }
}
