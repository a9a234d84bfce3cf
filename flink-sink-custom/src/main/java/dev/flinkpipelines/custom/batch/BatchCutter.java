package dev.flinkpipelines.custom.batch;

import dev.flinkpipelines.commit.CommitProtocol;
import dev.flinkpipelines.commit.Commits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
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

  BatchCutter(CommitProtocol<Cut> protocol, int generation, long maxRows) {
    this.protocol = protocol;
    this.generation = generation;
    this.maxRows = maxRows;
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
