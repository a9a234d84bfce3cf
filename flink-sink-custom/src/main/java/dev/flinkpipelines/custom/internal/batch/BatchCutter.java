package dev.flinkpipelines.custom.internal.batch;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.commit.Commits;
import dev.flinkpipelines.internal.flink.Transformations;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.GlobalWindows;
import org.apache.flink.streaming.api.windowing.windows.GlobalWindow;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/**
 * Splits a window's chunks by shard, and numbers their batches. It carries no remainder over: an
 * empty window never calls this function, so on an idle stream the remainder would be stranded.
 */
final class BatchCutter extends ProcessWindowFunction<byte[], byte[], Boolean, GlobalWindow> {
  /** The cuts of all shards but the first. */
  static final OutputTag<byte[]> OTHER_SHARDS =
      new OutputTag<>("other shards", Commits.messageType());

  private static final long serialVersionUID = 1L;

  private final ValueStateDescriptor<Long> firstShardsId =
      new ValueStateDescriptor<>("nextBatchId", LongSerializer.INSTANCE);
  private final MapStateDescriptor<Integer, Long> otherShardsIds =
      new MapStateDescriptor<>("nextBatchIds", IntSerializer.INSTANCE, LongSerializer.INSTANCE);
  private final ValueStateDescriptor<Long> lastSharding =
      new ValueStateDescriptor<>("sharding", LongSerializer.INSTANCE);
  private final BatchProtocol<?> protocol;
  private final int generation;
  private final long maxRows;

  private BatchCutter(BatchProtocol<?> protocol, int generation, long maxRows) {
    this.protocol = protocol;
    this.generation = generation;
    this.maxRows = maxRows;
  }

  /**
   * Gathers all chunks in one window, and returns its cuts as messages for the commit operators.
   */
  static SingleOutputStreamOperator<byte[]> window(
      DataStream<byte[]> chunks,
      BatchProtocol<?> protocol,
      int generation,
      long waitMillis,
      long maxRows) {
    KeyedStream<byte[], Boolean> gathered = chunks.keyBy(_ -> true, Types.BOOLEAN);
    Transformations.keepAligned(gathered);
    return gathered
        .window(GlobalWindows.create())
        .trigger(new BatchTrigger(waitMillis, maxRows))
        .process(new BatchCutter(protocol, generation, maxRows), Commits.messageType());
  }

  @Override
  public void process(Boolean key, Context context, Iterable<byte[]> encoded, Collector<byte[]> out)
      throws Exception {
    // Chunks that were restored come first, and may have been sharded in other ways.
    List<Chunk> alike = new ArrayList<>();
    for (byte[] bytes : encoded) {
      Chunk chunk = Chunk.decode(bytes);
      if (!chunk.equals(Chunk.END)) {
        if (!alike.isEmpty() && !alike.getFirst().sharding().equals(chunk.sharding())) {
          cut(alike, context, out);
          alike.clear();
        }
        alike.add(chunk);
      }
    }
    if (!alike.isEmpty()) {
      cut(alike, context, out);
    }
  }

  private void cut(List<Chunk> chunks, Context context, Collector<byte[]> out) throws Exception {
    Fence fence = fenceBefore(chunks.getFirst(), context);
    Map<Integer, List<Chunk>> byShard =
        chunks.stream().collect(groupingBy(Chunk::shard, TreeMap::new, toList()));
    for (int shard = 0; fence != null && shard < fence.shards(); shard++) {
      byShard.putIfAbsent(shard, List.of());
    }
    ValueState<Long> first = context.globalState().getState(firstShardsId);
    MapState<Integer, Long> others = context.globalState().getMapState(otherShardsIds);
    for (Map.Entry<Integer, List<Chunk>> own : byShard.entrySet()) {
      int shard = own.getKey();
      long id = Objects.requireNonNullElse(shard == 0 ? first.value() : others.get(shard), 0L);
      var cut = new Cut(generation, id, maxRows, own.getValue(), shard, fence);
      if (shard == 0) {
        first.update(id + cut.batches());
        out.collect(Commits.encode(protocol, cut));
      } else {
        others.put(shard, id + cut.batches());
        context.output(OTHER_SHARDS, Commits.encode(protocol, cut));
      }
    }
  }

  private @Nullable Fence fenceBefore(Chunk next, Context context) throws IOException {
    ValueState<Long> last = context.globalState().getState(lastSharding);
    if (Objects.equals(last.value(), next.sharding().asLong())) {
      return null;
    }
    last.update(next.sharding().asLong());
    try {
      protocol.storage().recordUse(next.sharding().shards());
      int shards = protocol.storage().shardsEverUsed();
      return shards == 1
          ? null
          : new Fence(UUID.randomUUID().toString(), shards, next.deletableBefore());
    } catch (IOException | PipelineException e) {
      throw protocol.flow().blame(e);
    }
  }
}
