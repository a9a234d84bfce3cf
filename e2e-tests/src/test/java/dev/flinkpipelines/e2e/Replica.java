package dev.flinkpipelines.e2e;

import static org.apache.flink.api.common.eventtime.WatermarkStrategy.noWatermarks;

import dev.flinkpipelines.delta.DeltaSource;
import dev.flinkpipelines.failure.PipelineException;
import java.time.LocalDate;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * What a table's change feed adds up to. A change that does not fit what came before fails the job.
 */
record Replica(Table table, Shared<Map<Long, String>> rows) {
  /** Its amount holds the column before and after it is widened. */
  public record Change(long id, String part, long amount, LocalDate day, String _change_type) {
    String text() {
      return part + " " + amount + " " + day;
    }
  }

  Replica(Table table) {
    this(table, Shared.of(new ConcurrentHashMap<>()));
  }

  /** Adds a flow to the rig's pipeline. It is exact as long as the job does not fail. */
  void follow(Rig rig) {
    Shared<Map<Long, String>> target = rows;
    rig.pipeline.foreachSink(
        "replica",
        Change.class,
        change -> {
          boolean fits =
              change._change_type().matches("insert|update_postimage")
                  ? target.get().put(change.id(), change.text()) == null
                  : target.get().remove(change.id(), change.text());
          if (!fits) {
            throw new PipelineException(change + " is out of order");
          }
        });
    rig.pipeline.appendFlow(
        "replica",
        "replica",
        rig.env.fromSource(
            DeltaSource.of(table.options("readChangeFeed=true"), Change.class),
            noWatermarks(),
            "table"));
  }

  /** Returns a version's rows in the same form, from a job of their own. */
  Map<Long, String> at(long version, Rig rig) throws Exception {
    return rig
        .read(
            DeltaSource.of(
                table.options("readChangeFeed=true", "versionAsOf=" + version), Change.class))
        .stream()
        .collect(Collectors.toMap(Change::id, Change::text));
  }
}
