package dev.flinkpipelines.internal.cdc;

import dev.flinkpipelines.internal.model.CdcRules;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.TimerService;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * SCD type 1. A key's state is the events that still decide its row, oldest first: the newest, or
 * if nulls are ignored, each that gives a value and the delete before them.
 */
final class Latest {
  /** Version 1: when a lone tombstone expires, and the events. */
  static final ValueStateDescriptor<byte[]> STATE =
      new ValueStateDescriptor<>("latest-1", BytePrimitiveArraySerializer.INSTANCE);

  private static final long NEVER = Long.MAX_VALUE;

  private final CdcRules<?> rules;
  private final RowCodec codec;
  private final ChangeSender sender;
  private final ValueState<byte[]> state;
  private final DataOutputSerializer buffer = new DataOutputSerializer(256);

  Latest(CdcRules<?> rules, RowCodec codec, ChangeSender sender, RuntimeContext task) {
    this.sender = sender;
    this.rules = rules;
    this.codec = codec;
    this.state = task.getState(STATE);
  }

  /**
   * Applies an event. Returns false if the key already has it, or later ones that leave nothing of
   * it.
   */
  boolean apply(Event event, TimerService timers, Collector<Row> out) throws IOException {
    List<Event> before = read();
    Comparator<Event> order = rules.isChangelog ? Event.BY_SEQUENCE : Event.ORDER;
    List<Event> events = new ArrayList<>(before);
    events.add(
        (int) before.stream().filter(kept -> order.compare(kept, event) <= 0).count(), event);
    List<Event> after = deciding(events);
    if (after.stream().noneMatch(kept -> Event.ORDER.compare(kept, event) == 0)
        || before.stream().anyMatch(kept -> Event.ORDER.compare(kept, event) == 0)) {
      return false;
    }
    long expiry = NEVER;
    if (after.getLast().isDelete() && rules.tombstoneRetention != null) {
      expiry =
          timers.currentProcessingTime()
              + Math.min(rules.tombstoneRetention.toSeconds(), Integer.MAX_VALUE) * 1000
              + rules.tombstoneRetention.toMillisPart();
      timers.registerProcessingTimeTimer(expiry);
    }
    write(after, expiry);
    Row old = row(before);
    Row now = row(after);
    if (event.isDelete() && now == null && (old == null || rules.isChangelog)) {
      // The target may have the key from elsewhere. If it has sequences, it compares them.
      sender.delete(codec.decode(event.row()), out);
    } else {
      sender.change(old, now, out);
    }
    return true;
  }

  /** Takes an event that is older than a truncate. */
  void applyTruncatedEvent(Event event, Collector<Row> out) throws IOException {
    if (sender.resendsUnchanged()) {
      Row now = row(read());
      sender.change(now == null ? codec.decode(event.row()) : now, now, out);
    }
  }

  /** Drops the events with a lower sequence. */
  void truncate(byte[] sequence, Collector<Row> out) throws IOException {
    List<Event> before = read();
    List<Event> after =
        before.stream()
            .filter(event -> Arrays.compareUnsigned(event.sequence(), sequence) >= 0)
            .toList();
    if (after.size() < before.size()) {
      write(after, NEVER);
      sender.change(row(before), row(after), out);
    }
  }

  /** Forgets a tombstone, unless it was replaced since its timer was set. */
  void expire(long timer) throws IOException {
    byte[] stored = state.value();
    if (rules.tombstoneRetention != null
        && stored != null
        && ByteBuffer.wrap(stored).getLong() == timer) {
      state.clear();
    }
  }

  private List<Event> deciding(List<Event> events) throws IOException {
    if (!rules.ignoresNulls) {
      return List.of(events.getLast());
    }
    Deque<Event> kept = new ArrayDeque<>();
    Row row = null;
    for (Event event : events.reversed()) {
      if (event.isDelete()) {
        kept.addFirst(event);
        break;
      }
      Row fuller =
          row == null ? codec.decode(event.row()) : Rows.filled(row, codec.decode(event.row()));
      if (!fuller.equals(row)) {
        kept.addFirst(event);
      }
      row = fuller;
    }
    return List.copyOf(kept);
  }

  private @Nullable Row row(List<Event> events) throws IOException {
    Row row = null;
    for (Event event : events) {
      row =
          event.isDelete()
              ? null
              : row == null
                  ? codec.decode(event.row())
                  : Rows.filled(codec.decode(event.row()), row);
    }
    return row;
  }

  private List<Event> read() throws IOException {
    List<Event> events = new ArrayList<>();
    byte[] stored = state.value();
    if (stored != null) {
      for (var in = new DataInputDeserializer(stored, Long.BYTES, stored.length - Long.BYTES);
          in.available() > 0; ) {
        events.add(Event.read(in));
      }
    }
    return events;
  }

  private void write(List<Event> events, long expiry) throws IOException {
    buffer.clear();
    buffer.writeLong(expiry);
    for (Event event : events) {
      event.write(buffer);
    }
    state.update(events.isEmpty() ? null : buffer.getCopyOfBuffer());
  }
}
