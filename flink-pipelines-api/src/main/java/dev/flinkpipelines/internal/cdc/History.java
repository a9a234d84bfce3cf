package dev.flinkpipelines.internal.cdc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.flinkpipelines.internal.model.CdcColumns;
import dev.flinkpipelines.internal.model.CdcRules;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * SCD type 2. A key's state is all its events, each with the version that it leaves and a link to
 * the one before. An event costs as much as there are later ones, which it may change.
 */
final class History {
  private static final byte[] NONE = {};

  private final CdcRules<?> rules;
  private final int[] tracked;
  private final int start;
  private final RowCodec codec;
  private final ChangeSender sender;
  private final ValueState<byte[]> newest;

  /** Version 1: by sequence, the components of a {@link Link}. */
  private final MapState<String, byte[]> links;

  private final DataOutputSerializer buffer = new DataOutputSerializer(256);

  /**
   * An event in its place.
   *
   * @param previous the sequence of the event before, or none
   * @param version the open version after the event, or none
   */
  @SuppressWarnings("ArrayRecordComponent")
  private record Link(Event event, byte[] previous, byte[] version) {}

  History(
      CdcRules<?> rules,
      CdcColumns columns,
      RowCodec codec,
      ChangeSender sender,
      RuntimeContext task) {
    this.sender = sender;
    this.rules = rules;
    this.tracked = columns.tracked().stream().mapToInt(Integer::intValue).toArray();
    this.start = columns.stored().size();
    this.codec = codec;
    this.newest =
        task.getState(
            new ValueStateDescriptor<>("newest-1", BytePrimitiveArraySerializer.INSTANCE));
    this.links =
        task.getMapState(
            new MapStateDescriptor<>(
                "history-1", StringSerializer.INSTANCE, BytePrimitiveArraySerializer.INSTANCE));
  }

  /**
   * Applies an event. Returns false if the key already has it, or one of its sequence that beats
   * it.
   */
  boolean apply(Event event, Collector<Row> out) throws Exception {
    Deque<Link> later = new ArrayDeque<>();
    Link before = find(Objects.requireNonNullElse(newest.value(), NONE));
    for (;
        before != null && Event.BY_SEQUENCE.compare(before.event(), event) >= 0;
        before = find(before.previous())) {
      later.addFirst(before);
    }
    Map<Object, Row> old = versions(before, later);
    if (later.isEmpty()) {
      newest.update(event.sequence());
    } else if (Event.BY_SEQUENCE.compare(later.getFirst().event(), event) == 0
        && Event.ORDER.compare(later.removeFirst().event(), event) >= 0) {
      return false;
    }
    List<Link> chain = new ArrayList<>(List.of(link(before, event)));
    for (Link next : later) {
      chain.add(link(chain.getLast(), next.event()));
    }
    Map<Object, Row> now = versions(before, chain);
    for (Link link : chain) {
      store(link);
      if (sender.resendsUnchanged()) {
        Row given = codec.decode(link.event().row());
        if (!now.containsKey(given.getField(start))) {
          old.putIfAbsent(given.getField(start), given);
        }
      }
    }
    old.forEach(
        (from, version) -> sender.change(now.containsKey(from) ? null : version, null, out));
    now.forEach((from, version) -> sender.change(old.get(from), version, out));
    return true;
  }

  /** Puts an event behind another, or first. */
  private Link link(@Nullable Link before, Event event) throws IOException {
    byte[] previous = before == null ? NONE : before.event().sequence();
    if (event.isDelete()) {
      return new Link(event, previous, NONE);
    }
    Row open = openAfter(before);
    Row next = codec.decode(event.row());
    if (open != null) {
      next = rules.ignoresNulls ? Rows.filled(next, open) : next;
      if (Row.project(open, tracked).equals(Row.project(next, tracked))) {
        next = Rows.with(next, start, open.getField(start));
      }
    }
    return new Link(event, previous, codec.encode(next));
  }

  /**
   * Returns the versions that links record, from the one that is open before them on, by their
   * starts.
   */
  private Map<Object, Row> versions(@Nullable Link before, Collection<Link> chain)
      throws IOException {
    Map<Object, Row> versions = new LinkedHashMap<>();
    Row open = openAfter(before);
    for (Link link : chain) {
      Row next = openAfter(link);
      if (open != null) {
        // If the next has the same start, it takes this one's place.
        versions.put(
            open.getField(start),
            Rows.with(open, start + 1, codec.decode(link.event().row()).getField(start)));
      }
      open = next;
    }
    if (open != null) {
      versions.put(open.getField(start), open);
    }
    return versions;
  }

  private @Nullable Row openAfter(@Nullable Link link) throws IOException {
    return link == null || link.version().length == 0 ? null : codec.decode(link.version());
  }

  private @Nullable Link find(byte[] sequence) throws Exception {
    if (sequence.length == 0) {
      return null;
    }
    var in = new DataInputDeserializer(links.get(new String(sequence, ISO_8859_1)));
    return new Link(Event.read(in), Event.readBytes(in), Event.readBytes(in));
  }

  private void store(Link link) throws Exception {
    buffer.clear();
    link.event().write(buffer);
    Event.writeBytes(link.previous(), buffer);
    Event.writeBytes(link.version(), buffer);
    links.put(new String(link.event().sequence(), ISO_8859_1), buffer.getCopyOfBuffer());
  }
}
