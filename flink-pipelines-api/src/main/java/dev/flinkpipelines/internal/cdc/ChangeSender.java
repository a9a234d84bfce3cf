package dev.flinkpipelines.internal.cdc;

import dev.flinkpipelines.internal.commit.EpochFormat;
import dev.flinkpipelines.internal.flow.BoundFlow;
import java.io.Serializable;
import java.util.Objects;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Tells the target of changes.
 *
 * @param resendsUnchanged whether the target may hold rows from an attempt that failed. The replay
 *     can take another way to the same end, so such a target also hears of what seems unchanged
 */
record ChangeSender(boolean resendsUnchanged) implements Serializable {
  static ChangeSender to(BoundFlow<Row> target) {
    return new ChangeSender(
        !(target.format() instanceof EpochFormat)
            && target.format().pendingLifetime(target).isEmpty());
  }

  /** Sends what turns one row of the target into another. Null stands for none. */
  void change(@Nullable Row before, @Nullable Row after, Collector<Row> out) {
    if (resendsUnchanged || !Objects.equals(before, after)) {
      if (before != null) {
        send(after == null ? RowKind.DELETE : RowKind.UPDATE_BEFORE, before, out);
      }
      if (after != null) {
        send(before == null ? RowKind.INSERT : RowKind.UPDATE_AFTER, after, out);
      }
    }
  }

  /** Deletes a key that the state may never have seen. */
  void delete(Row row, Collector<Row> out) {
    send(RowKind.DELETE, row, out);
  }

  private static void send(RowKind kind, Row row, Collector<Row> out) {
    Row change = Row.copy(row);
    change.setKind(kind);
    out.collect(change);
  }
}
