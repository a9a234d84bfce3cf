package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.eventually;
import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.delta.DeltaSource;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The changes of tables that have no change files. */
class ChangeFeedITCase {
  private static final TypeInformation<Row> TYPE =
      Types.ROW_NAMED(new String[] {"id", "value"}, Types.LONG, Types.LONG);

  @RegisterExtension final Rig rig = new Rig();
  @RegisterExtension final Rig writer = new Rig();
  private final Table table = new Table(rig.path("table"));

  public record Change(
      long id, long value, String _change_type, long _commit_version, Instant _commit_timestamp) {}

  private void write(Row... changes) throws Exception {
    writer
        .define()
        .storage(writer.path(UUID.randomUUID().toString()))
        .createSink("out", table.sink().keys("id").build());
    writer.pipeline.updateFlow(
        "rows", "out", writer.env.fromData(List.of(changes), TYPE).setParallelism(1));
    writer.pipeline.run();
  }

  @Test
  void aVersionsRetractionsComeBeforeItsInserts() throws Exception {
    writer.parallelism = 1;
    write(Row.of(1L, 10L), Row.of(2L, 20L), Row.of(3L, 29L), Row.of(3L, 30L));
    write(Row.of(1L, 11L));
    write(Row.ofKind(RowKind.DELETE, 2L, 20L));
    table.remove(table.actions("add"));
    rig.parallelism = 3;

    List<Change> changes =
        rig.read(
            DeltaSource.of(
                table.options("readChangeFeed=true", "startingVersion=0", "endingVersion=4"),
                Change.class));
    assertThat(changes)
        .extracting(
            change -> change._commit_version() + " " + change._change_type() + " " + change.value())
        .containsExactly(
            "1 insert 10",
            "1 insert 20",
            "1 insert 30",
            "2 delete 10",
            "2 insert 11",
            "3 delete 20",
            "4 delete 30",
            "4 delete 11");
    assertThat(changes.getLast()._commit_timestamp().toEpochMilli())
        .isEqualTo(Files.getLastModifiedTime(table.commitFile(4)).toMillis());

    assertThat(
            rig.read(
                DeltaSource.of(
                    table.options("readChangeFeed=true", "startingVersion=2", "endingVersion=2"),
                    Row.class)))
        .extracting(Row::toString)
        .containsExactly("-D[1, 10]", "+I[1, 11]");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aMirrorEndsEqualToItsTableAcrossCompactionCrashesAndRescaling(int seed) throws Exception {
    var random = new Random(seed);
    var mirror = new Table(rig.path("mirror"));
    var feed = new Feed();
    writer.define().createSink("out", table.sink().keys("id").build());
    writer.pipeline.updateFlow(
        "rows",
        "out",
        feed.in(writer.env)
            .map(
                n ->
                    Row.ofKind(
                        n % 7 == 0 ? RowKind.DELETE : RowKind.INSERT, n % 2 == 0 ? n : n % 90, n),
                TYPE));
    writer.start();
    writer.commit(feed, 60);
    Shared<AtomicLong> untilCrash = Shared.of(new AtomicLong());
    long rows = 60;
    for (int run = 0; run < 3; run++) {
      rig.parallelism = random.nextInt(1, 4);
      untilCrash.get().set(random.nextInt(20, 150));
      rig.checkpointEvery(50).define().createSink("out", mirror.sink().keys("id").build());
      rig.pipeline.updateFlow(
          "rows",
          "out",
          rig.env
              .fromSource(
                  DeltaSource.of(table.options("readChangeFeed=true"), Row.class),
                  noWatermarks(),
                  "table")
              .filter(_ -> {
                LockSupport.parkNanos(2_000_000);
                if (untilCrash.get().decrementAndGet() == 0) {
                  throw new IOException("Crashed on purpose");
                }
                return true;
              }));
      rig.start();
      for (int commit = 0; commit < 4; commit++) {
        rows += 60;
        writer.commit(feed, rows);
      }
      if (run < 2) {
        rig.run.stop();
      }
    }
    eventually(() ->
        assertThat(table.actions("commitInfo"))
            .anyMatch(commit -> commit.get("operation").asText().equals("OPTIMIZE")));
    writer.run.stop();
    List<Long> expected = table.numbers();
    eventually(() -> assertThat(mirror.numbers()).isEqualTo(expected));
  }
}
