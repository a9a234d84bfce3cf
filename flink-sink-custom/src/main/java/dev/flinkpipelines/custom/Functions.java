package dev.flinkpipelines.custom;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.FunctionFormats;
import dev.flinkpipelines.RowWriter;
import dev.flinkpipelines.custom.batch.ForeachBatchFormat;
import dev.flinkpipelines.spi.SinkFormat;
import java.util.List;

/** Provides the formats behind {@code foreachBatchSink} and {@code foreachSink}. Not for users. */
public final class Functions implements FunctionFormats {
  @Override
  public <T> SinkFormat foreachBatch(Class<T> type, BatchHandler<T> handler) {
    return new ForeachBatchFormat<>(type, handler);
  }

  @Override
  public <T> SinkFormat foreach(Class<T> type, RowWriter<T> writer) {
    return new PlainFormat<>(
        "foreach",
        type,
        /* keepsOrder= */ true,
        /* reportsCommits= */ false,
        List::of,
        (flow, rows) -> PlainFormat.end(flow, rows, new ForeachOperator<>(flow, writer)));
  }
}
