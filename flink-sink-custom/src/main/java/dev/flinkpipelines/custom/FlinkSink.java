package dev.flinkpipelines.custom;

import dev.flinkpipelines.custom.internal.function.PlainFormat;
import dev.flinkpipelines.spi.SinkSpec;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SupportsCommitter;

/** Makes any Flink sink a named sink, with whatever guarantee it has. */
public final class FlinkSink {
  private FlinkSink() {}

  /**
   * Each flow gets a copy of the sink, so one with a fixed transaction prefix suits one flow only.
   */
  public static <T> SinkSpec of(Class<T> type, Sink<T> sink) {
    return new SinkSpec(
        new PlainFormat<>(
            "flink",
            type,
            /* takesUpdates= */ true,
            /* reportsCommits= */ false,
            List::of,
            (flow, rows) ->
                rows.sinkTo(sink)
                    .name(flow.operatorName("flink"))
                    .uid(
                        sink instanceof SupportsCommitter
                            ? flow.sinkUid("flink")
                            : flow.uid("flink"))
                    .getTransformation()),
        Map.of());
  }
}
