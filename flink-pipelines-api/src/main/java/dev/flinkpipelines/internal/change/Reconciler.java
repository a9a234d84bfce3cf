package dev.flinkpipelines.internal.change;

import dev.flinkpipelines.row.RowMapper;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Turns a query's changes into upserts when the sink's key does not identify its rows. It keeps
 * each key's rows that are not retracted yet, and the sink holds the newest.
 *
 * <p>Flink's own materializer ignores the retraction of a row that it has not seen. Here that
 * deletes the key, since the row may be from a snapshot that has no such state.
 */
public final class Reconciler<T> {
  private final Settings<T> settings;
  private final Changes<T> changes;

  /** Version 1: under the key's hash, by the key's text, the serialized rows, oldest first. */
  private final MapState<String, List<byte[]>> live;

  /**
   * What travels with the job.
   *
   * @param unsteadyColumns the positions, in a {@link Row}, in which a retraction need not equal
   *     its row
   * @param retractionsMayDiffer whether a retraction that equals none of a key's rows is of the
   *     oldest, with a value such as the current time. Otherwise it is of a row that never got
   *     here.
   * @param retention that of the query's own state, or zero for ever
   */
  public record Settings<T>(
      RowKey<T> key,
      TypeInformation<T> type,
      List<Integer> unsteadyColumns,
      boolean retractionsMayDiffer,
      Duration retention)
      implements Serializable {}

  /** Opens the state of an operator that is keyed by {@link RowKey}. */
  public Reconciler(Settings<T> settings, RuntimeContext task) {
    this.settings = settings;
    this.changes = new Changes<>(task.createSerializer(settings.type()));
    var state =
        new MapStateDescriptor<>(
            "live-rows-1",
            StringSerializer.INSTANCE,
            new ListSerializer<>(BytePrimitiveArraySerializer.INSTANCE));
    if (settings.retention().isPositive()) {
      state.enableTimeToLive(StateTtlConfig.newBuilder(settings.retention()).build());
    }
    this.live = task.getMapState(state);
  }

  /** Takes a change from an {@link UpdatePairer}, and returns what the sink must be told. */
  public @Nullable T apply(T change) throws Exception {
    String key = settings.key().text(change);
    List<byte[]> rows = Objects.requireNonNullElseGet(live.get(key), ArrayList::new);
    byte[] row = changes.rowOf(change);
    if (!RowMapper.isRetraction(change)) {
      rows.add(row);
      live.put(key, rows);
      return change;
    }
    int retracted = find(rows, row, change);
    if (retracted >= 0) {
      rows.remove(retracted);
    }
    if (rows.isEmpty()) {
      live.remove(key);
    } else {
      live.put(key, rows);
    }
    if (RowMapper.kindOf(change) == RowKind.UPDATE_BEFORE) {
      return null;
    } else if (rows.isEmpty()) {
      return changes.copy(RowKind.UPDATE_BEFORE, change);
    }
    return retracted == rows.size() ? changes.of(RowKind.UPDATE_AFTER, rows.getLast()) : null;
  }

  private int find(List<byte[]> rows, byte[] row, T retraction) throws IOException {
    for (int i = 0; i < rows.size(); i++) {
      if (Arrays.equals(withUnsteadyValuesOf(retraction, rows.get(i)), row)) {
        return i;
      }
    }
    return settings.retractionsMayDiffer() && !rows.isEmpty() ? 0 : -1;
  }

  private byte[] withUnsteadyValuesOf(T retraction, byte[] stored) throws IOException {
    if (settings.unsteadyColumns().isEmpty()) {
      return stored;
    }
    T row = changes.of(RowKind.INSERT, stored);
    settings
        .unsteadyColumns()
        .forEach(column -> ((Row) row).setField(column, ((Row) retraction).getField(column)));
    return changes.rowOf(row);
  }
}
