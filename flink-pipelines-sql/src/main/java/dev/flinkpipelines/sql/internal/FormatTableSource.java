package dev.flinkpipelines.sql.internal;

import dev.flinkpipelines.internal.source.Condition;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.types.DataType;

/** Lets {@code SELECT} read a table whose format has a source. */
final class FormatTableSource
    implements ScanTableSource,
        SupportsProjectionPushDown,
        SupportsFilterPushDown,
        SupportsWatermarkPushDown {
  private final String name;
  private final ResolvedCatalogTable table;
  private final boolean isBatch;
  private DataType columns;
  private Condition filter = Condition.ALWAYS;
  private WatermarkStrategy<RowData> watermarks = WatermarkStrategy.noWatermarks();

  FormatTableSource(String name, ResolvedCatalogTable table, boolean isBatch) {
    this.name = name;
    this.table = table;
    this.isBatch = isBatch;
    this.columns = table.getResolvedSchema().toPhysicalRowDataType();
  }

  @Override
  public ChangelogMode getChangelogMode() {
    SourceDefinition source = SourceDefinition.of(name, table);
    return source.format().givesChanges(source.options())
        ? ChangelogMode.all()
        : ChangelogMode.insertOnly();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    SourceDefinition definition = SourceDefinition.of(name, table);
    TypeInformation<RowData> type = context.createTypeInformation(columns);
    Source<RowData, ?, ?> source =
        definition.format().read(definition.options(), type, filter, isBatch);
    return new DataStreamScanProvider() {
      @Override
      public DataStream<RowData> produceDataStream(
          ProviderContext provider, StreamExecutionEnvironment env) {
        DataStreamSource<RowData> rows = env.fromSource(source, watermarks, name, type);
        provider.generateUid("pipelines-source").ifPresent(rows::uid);
        return rows;
      }

      @Override
      public boolean isBounded() {
        return source.getBoundedness() == Boundedness.BOUNDED;
      }
    };
  }

  @Override
  public boolean supportsNestedProjection() {
    return false;
  }

  @Override
  public void applyProjection(int[][] positions, DataType projected) {
    columns = projected;
  }

  /** Whole files are skipped, so the query must still test each row. */
  @Override
  public Result applyFilters(List<ResolvedExpression> filters) {
    filter = Conditions.all(filters);
    return Result.of(filters, filters);
  }

  /** Only the source knows when a watermark may advance. */
  @Override
  public void applyWatermark(WatermarkStrategy<RowData> strategy) {
    watermarks = strategy;
  }

  @Override
  public DynamicTableSource copy() {
    var copy = new FormatTableSource(name, table, isBatch);
    copy.columns = columns;
    copy.filter = filter;
    copy.watermarks = watermarks;
    return copy;
  }

  @Override
  public String asSummaryString() {
    return "pipelines";
  }
}
