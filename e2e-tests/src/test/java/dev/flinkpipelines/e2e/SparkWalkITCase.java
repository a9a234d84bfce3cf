package dev.flinkpipelines.e2e;

import java.io.IOException;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A running pipeline and Spark take random turns on one table, and Spark and our source must always
 * read what a plain model holds. {@code -Dwalks}, {@code -Dsteps} (of each walk) and {@code -Dseed}
 * make it longer.
 */
@Tag("interop")
class SparkWalkITCase {
  /** Nearly all of Spark's time here would go to planning and to compiling its plans. */
  private static final Map<String, String> QUICK =
      Map.of(
          "spark.sql.codegen.wholeStage", "false",
          "spark.sql.codegen.factoryMode", "NO_CODEGEN",
          "spark.sql.adaptive.enabled", "false",
          "spark.sql.shuffle.partitions", "1",
          "spark.databricks.delta.snapshotPartitions", "1");

  @RegisterExtension final Rig rig = new Rig();

  @BeforeAll
  static void hurry() throws IOException {
    for (Map.Entry<String, String> setting : QUICK.entrySet()) {
      Spark.sql("SET " + setting.getKey() + " = " + setting.getValue());
    }
  }

  /** Another session has the usual settings. */
  @AfterAll
  static void stopSpark() {
    Spark.stop();
  }

  static LongStream seeds() {
    long first = Long.getLong("seed", 0);
    return LongStream.range(first, first + Long.getLong("walks", 1));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  @Timeout(3600)
  void sparkReadsTheModelAfterEveryStep(long seed) throws Exception {
    var walk = new SparkWalk(rig, seed);
    for (int step = 0; step < Integer.getInteger("steps", 15); step++) {
      walk.step();
    }
    System.out.println("Walk " + seed + ": " + walk.finish());
  }
}
