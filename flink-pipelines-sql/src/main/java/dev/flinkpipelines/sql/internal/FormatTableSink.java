package dev.flinkpipelines.sql.internal;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.model.Formats;
import dev.flinkpipelines.internal.plan.FlowAttachment;
import dev.flinkpipelines.internal.query.QueryOrder;
import dev.flinkpipelines.internal.resume.InsertAudit;
import dev.flinkpipelines.internal.runtime.CheckpointRules;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** Attaches an {@code INSERT INTO} to a sink format, as a flow would be. */
final class FormatTableSink implements DynamicTableSink, SupportsPartitioning {
  private final String name;
  private final ResolvedCatalogTable table;

  /** What the planner has said of the query. It says nothing when it loads a compiled plan. */
  private final Set<ChangelogMode> queryModes = new HashSet<>();

  FormatTableSink(String name, ResolvedCatalogTable table) {
    this.name = name;
    this.table = table;
  }

  @Override
  public ChangelogMode getChangelogMode(ChangelogMode query) {
    TableDefinition sink = TableDefinition.of(name, table);
    queryModes.add(query);
    // With a key, the planner knows when it can spare us the UPDATE_BEFORE rows.
    return !query.containsOnly(RowKind.INSERT)
            && table.getResolvedSchema().getPrimaryKey().isPresent()
            && sink.format().keyOption().isPresent()
        ? ChangelogMode.upsert()
        : query;
  }

  @Override
  public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
    TableDefinition sink = TableDefinition.of(name, table);
    TypeInformation<RowData> type =
        context.createTypeInformation(table.getResolvedSchema().toPhysicalRowDataType());
    return new DataStreamSinkProvider() {
      @Override
      public Optional<Integer> getParallelism() {
        return sink.parallelism();
      }

      @Override
      public DataStreamSink<?> consumeDataStream(
          ProviderContext provider, DataStream<RowData> rows) {
        return attach(sink, type, rows, provider);
      }
    };
  }

  private DataStreamSink<?> attach(
      TableDefinition sink,
      TypeInformation<RowData> type,
      DataStream<RowData> rows,
      ProviderContext provider) {
    StreamExecutionEnvironment env = rows.getExecutionEnvironment();
    ReadableConfig settings = env.getConfiguration();
    // Nothing tells one SQL job from another, and their Kafka transactions must not share ids.
    FlowIdentity identity = FlowIdentity.fresh("sql-" + UUID.randomUUID(), sink.flow());
    Function<Boolean, BoundFlow<RowData>> context =
        updates ->
            new BoundFlow<>(
                sink.flow(),
                name,
                sink.format(),
                sink.options(),
                type,
                updates,
                identity,
                new Formats());
    BoundFlow<RowData> flow = context.apply(updates());
    List<Problem> problems =
        new ArrayList<>(CheckpointRules.problems(settings).stream().map(Problem::of).toList());
    // Of a compiled plan it is only a guess that it updates.
    problems.addAll(context.apply(updates() && !queryModes.isEmpty()).problems());
    if (!problems.isEmpty()) {
      throw new PipelineException(problems, null);
    }
    CheckpointRules.enableByDefault(env);

    int before = env.getTransformations().size();
    Transformation<?> last =
        FlowAttachment.attach(
            flow, rows, sink.parallelism(), key -> isReconciledByPlanner(rows, key));
    // The planner keeps only what leads to a DataStreamSink.
    DataStreamSink<?> end =
        Transformations.asSink(last)
            .orElseGet(() ->
                new DataStream<>(env, last)
                    .sinkTo(new DiscardingSink<>())
                    .name("end")
                    .setParallelism(1));
    // Like other connectors, it has uids only in a compiled plan. Fixed ones would clash between
    // two inserts.
    List<Transformation<?>> added =
        env.getTransformations().subList(before, env.getTransformations().size());
    InsertAudit.check(flow, added, settings);
    IntStream.range(0, added.size())
        .forEach(i -> added.get(i).setUid(provider.generateUid("pipelines-" + i).orElse(null)));
    return end;
  }

  /** The planner sees a PRIMARY KEY, but not a key in an option. */
  private boolean isReconciledByPlanner(DataStream<RowData> rows, List<Integer> key) {
    boolean hasPrimaryKey = table.getResolvedSchema().getPrimaryKey().isPresent();
    if (hasPrimaryKey && QueryOrder.ranksOutside(rows.getTransformation(), key)) {
      throw new PipelineException(
          "Flink would delete rows that only change their rank in this top-N. Add the rank to the"
              + " PRIMARY KEY, or give the key as the format's option instead.");
    }
    return hasPrimaryKey;
  }

  /** The planner also asks about all kinds of change, whatever the query, to probe the sink. */
  private boolean updates() {
    return queryModes.isEmpty()
        ? table.getResolvedSchema().getPrimaryKey().isPresent()
        : !queryModes.contains(ChangelogMode.insertOnly());
  }

  /** The planner has already put a static partition's values into the rows. */
  @Override
  public void applyStaticPartition(Map<String, String> partition) {}

  @Override
  public DynamicTableSink copy() {
    var copy = new FormatTableSink(name, table);
    copy.queryModes.addAll(queryModes);
    return copy;
  }

  @Override
  public String asSummaryString() {
    return "pipelines";
  }
}
