package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.internal.commit.Commits;
import dev.flinkpipelines.internal.flink.Transformations;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.GlobalWindows;
import org.apache.flink.streaming.api.windowing.windows.GlobalWindow;
import org.apache.flink.util.Collector;

/**
 * Numbers the batches of a window. It carries no remainder over: an empty window never calls this
 * function, so on an idle stream the remainder would be stranded.
 */
final class BatchCutter extends ProcessWindowFunction<byte[], byte[], Boolean, GlobalWindow> {
  private static final long serialVersionUID = 1L;

  private final ValueStateDescriptor<Long> nextId =
      new ValueStateDescriptor<>("nextBatchId", LongSerializer.INSTANCE);
  private final CommitProtocol<Cut> protocol;
  private final int generation;
  private final long maxRows;

  private BatchCutter(CommitProtocol<Cut> protocol, int generation, long maxRows) {
    this.protocol = protocol;
    this.generation = generation;
    this.maxRows = maxRows;
  }

  /** Gathers all chunks in one window, and returns its cuts as messages for the commit operator. */
  static SingleOutputStreamOperator<byte[]> window(
      DataStream<byte[]> chunks,
      CommitProtocol<Cut> protocol,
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
      throws IOException {
    List<Chunk> chunks = new ArrayList<>();
    for (byte[] bytes : encoded) {
      chunks.add(Chunk.decode(bytes));
    }
    chunks.removeIf(Chunk.END::equals);
    if (!chunks.isEmpty()) {
      ValueState<Long> ids = context.globalState().getState(nextId);
      var cut = new Cut(generation, Objects.requireNonNullElse(ids.value(), 0L), maxRows, chunks);
      ids.update(cut.firstId() + cut.batches());
      out.collect(Commits.encode(protocol, cut));
    }
  }
}
