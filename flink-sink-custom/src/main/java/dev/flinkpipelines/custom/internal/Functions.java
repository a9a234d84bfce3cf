package dev.flinkpipelines.custom.internal;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.RowWriter;
import dev.flinkpipelines.custom.internal.batch.ForeachBatchFormat;
import dev.flinkpipelines.custom.internal.function.ForeachOperator;
import dev.flinkpipelines.custom.internal.function.PlainFormat;
import dev.flinkpipelines.internal.model.FunctionFormats;
import dev.flinkpipelines.spi.SinkFormat;
import java.util.List;

/** Provides the formats behind {@code foreachBatchSink} and {@code foreachSink}. */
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
        /* takesUpdates= */ true,
        /* reportsCommits= */ false,
        List::of,
        (flow, rows) -> PlainFormat.end(flow, rows, new ForeachOperator<>(flow, writer)));
  }
}
