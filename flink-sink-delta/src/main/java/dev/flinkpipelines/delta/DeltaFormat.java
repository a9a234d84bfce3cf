package dev.flinkpipelines.delta;

import dev.flinkpipelines.commit.EpochFormat;
import dev.flinkpipelines.commit.WriteProtocol;
import dev.flinkpipelines.delta.schema.DeltaTypes;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.List;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.types.logical.RowType;

/** Format {@code delta}: appends to a Delta table, exactly once. Found by {@link ServiceLoader}. */
public final class DeltaFormat implements EpochFormat {
  private static final long serialVersionUID = 1L;

  @Override
  public String name() {
    return "delta";
  }

  @Override
  public List<ConfigOption<?>> options() {
    return DeltaOptions.ALL;
  }

  @Override
  public boolean borrowsRows() {
    return true;
  }

  @Override
  public void checkOptions(SinkOptions options, Consumer<String> problems) {
    DeltaOptions.check(options, problems);
  }

  @Override
  public void checkFlow(FlowContext<?> flow, Consumer<String> problems) {
    RowType columns = flow.rowMapper().type();
    DeltaTypes.check(columns, "", problems);
    KeyColumns.find(columns, flow.options(), DeltaOptions.PARTITION_BY, problems);
  }

  @Override
  public <T> WriteProtocol<T, ?> protocol(FlowContext<T> flow) {
    return new DeltaProtocol<>(flow);
  }

  @Override
  public <T> void attach(FlowContext<T> flow, DataStream<T> rows) {
    DataStream<T> routed = rows;
    if (flow.options().get(DeltaOptions.CLUSTER_BY_PARTITION)) {
      flow.options().get(DeltaOptions.PARTITION_BY); // Refuses a reference.
      routed =
          KeyColumns.shuffle(
              flow,
              rows,
              KeyColumns.find(flow.rowMapper().type(), flow.options(), DeltaOptions.PARTITION_BY));
    }
    EpochFormat.super.attach(flow, routed);
  }
}
