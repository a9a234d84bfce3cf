package dev.flinkpipelines.sql.internal;

import java.util.ServiceLoader;
import java.util.Set;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;

/** The connector {@code pipelines}. Flink finds it by {@link ServiceLoader}. */
public final class PipelinesTableFactory
    implements DynamicTableSinkFactory, DynamicTableSourceFactory {
  @Override
  public String factoryIdentifier() {
    return "pipelines";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of(TableDefinition.FORMAT);
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of(TableDefinition.FLOW, FactoryUtil.SINK_PARALLELISM);
  }

  /**
   * Checks nothing yet: Flink would put all of the table's options, secrets too, into the error.
   */
  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    return new FormatTableSink(
        context.getObjectIdentifier().getObjectName(), context.getCatalogTable());
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    return new FormatTableSource(
        context.getObjectIdentifier().getObjectName(),
        context.getCatalogTable(),
        context.getConfiguration().get(ExecutionOptions.RUNTIME_MODE)
            == RuntimeExecutionMode.BATCH);
  }
}
