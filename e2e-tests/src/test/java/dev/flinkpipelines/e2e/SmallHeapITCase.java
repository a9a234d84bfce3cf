package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.delta.DeltaSource;
import dev.flinkpipelines.internal.commit.Commits;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Large inputs through small heaps, each in a JVM of its own. */
@Timeout(600)
@Tag("slow")
class SmallHeapITCase {
  @TempDir Path folder;

  private String run(String heap, String job) throws Exception {
    // The local cluster's network buffers take 64 MB of the direct memory.
    return Programs.run(
        Programs.java(
            List.of("-Xmx" + heap, "-XX:MaxDirectMemorySize=128m", "-XX:+ExitOnOutOfMemoryError"),
            Job.class,
            job,
            folder.toString()));
  }

  private long rowsInTable() throws IOException {
    long rows = 0;
    for (JsonNode add : new Table(folder + "/table").actions("add")) {
      rows += Table.JSON.readTree(add.get("stats").asText()).get("numRecords").asLong();
    }
    return rows;
  }

  @Test
  void aBatchOfTwoGigabytesPassesThroughAHeapOf512Megabytes() throws Exception {
    assertThat(run("512m", "batch")).contains("batch 0 has 2147483648 bytes");
  }

  @Test
  @Tag("long")
  void fortyColumnsOfTwoKilobyteRowsNeedLittleMemory() throws Exception {
    run("200m", "wide");
    assertThat(rowsInTable()).isEqualTo(300_000);
  }

  @Test
  @Tag("long")
  void tenMillionRowsOverFiveThousandPartitionsPassThroughAHeapOfOneGigabyte() throws Exception {
    run("1g", "partitions");
    assertThat(rowsInTable()).isEqualTo(10_000_000);
    assertThat(new File(folder + "/table").list()).hasSize(5001);
  }

  @Test
  @Tag("long")
  void threePartitionedFlowsInFourSlotsShareAHeapOfOneGigabyte() throws Exception {
    run("1g", "flows");
    assertThat(rowsInTable()).isEqualTo(3_000_000);
  }

  @Test
  void aSnapshotOfAHundredThousandFilesIsPlannedInLittleMemory() throws Exception {
    assertThat(run("160m", "source")).contains("read 500 rows");
  }

  public static final class Job {
    public record Event(long id, int shard, String session, double score) {}

    public static void main(String[] arguments) throws Exception {
      StreamExecutionEnvironment env =
          Programs.localEnvironment(arguments[0].equals("flows") ? 4 : 1)
              .enableCheckpointing(Duration.ofDays(1000).toMillis());
      Pipeline pipeline = Pipeline.create("test", env).storage(arguments[1] + "/storage");
      DeltaSink table = DeltaSink.path(arguments[1] + "/table");
      switch (arguments[0]) {
        case "batch" -> {
          pipeline
              .foreachBatchSink(
                  "out",
                  byte[].class,
                  batch ->
                      System.out.println(
                          "batch "
                              + batch.id()
                              + " has "
                              + StreamSupport.stream(batch.spliterator(), false)
                                  .mapToLong(row -> row.length)
                                  .sum()
                              + " bytes"))
              .every(Duration.ofDays(1));
          pipeline.appendFlow(
              "rows",
              "out",
              env.fromSequence(1, 1 << 21).map(n -> new byte[1024], Commits.messageType()));
        }
        case "flows" -> {
          pipeline.createSink("out", table.partitionBy("shard").build());
          for (int flow = 0; flow < 3; flow++) {
            pipeline.appendFlow(
                "rows" + flow,
                "out",
                env.fromSequence(1, 1_000_000)
                    .map(n -> {
                      var random = new SplittableRandom(n);
                      byte[] text = new byte[306];
                      random.nextBytes(text);
                      return new Event(
                          n,
                          random.nextInt(200),
                          Base64.getEncoder().encodeToString(text),
                          random.nextDouble());
                    }));
          }
        }
        case "source" -> {
          pipeline.createSink("out", table.build());
          pipeline.appendFlow("rows", "out", env.fromData(1L));
          pipeline.run();
          var files = new Table(arguments[1] + "/table");
          files.multiplyLastFile(2, 50_000);
          System.out.println(
              "read "
                  + Programs.localEnvironment(1)
                      .fromSource(
                          DeltaSource.of(files.options(), Long.class),
                          WatermarkStrategy.noWatermarks(),
                          "table")
                      .executeAndCollect(500)
                      .size()
                  + " rows");
          return;
        }
        case "wide" -> {
          pipeline.createSink("out", table.build());
          RowType type =
              RowType.of(
                  Collections.nCopies(40, VarCharType.STRING_TYPE).toArray(LogicalType[]::new));
          pipeline.appendFlow(
              "rows",
              "out",
              env.fromSequence(1, 300_000)
                  .map(
                      n ->
                          GenericRowData.of(
                              new SplittableRandom(n)
                                  .longs(40)
                                  .mapToObj(bits ->
                                      StringData.fromString(
                                          Long.toHexString(bits)
                                              + Long.toString(bits)
                                              + Long.toString(bits, 32)))
                                  .toArray()),
                      InternalTypeInfo.of(type)));
        }
        default -> {
          pipeline.createSink("out", table.partitionBy("shard").build());
          pipeline.appendFlow(
              "rows",
              "out",
              env.fromSequence(1, 10_000_000)
                  .map(n -> {
                    var random = new SplittableRandom(n);
                    return new Event(
                        n,
                        random.nextInt(5000),
                        new UUID(random.nextLong(), random.nextLong()).toString(),
                        random.nextDouble());
                  }));
        }
      }
      pipeline.run();
    }
  }
}
