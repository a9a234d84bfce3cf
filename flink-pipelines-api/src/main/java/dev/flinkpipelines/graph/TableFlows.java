package dev.flinkpipelines.graph;

import static org.apache.flink.table.api.config.ExecutionConfigOptions.TABLE_EXEC_SINK_UPSERT_MATERIALIZE;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.query.QueryOrder;
import java.util.List;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.InsertConflictStrategy;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.config.ExecutionConfigOptions.UpsertMaterialize;
import org.apache.flink.table.api.internal.TableImpl;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;

/** Turns queries into streams. Only a pipeline that has a query loads this class, or a planner. */
public final class TableFlows {
  private TableFlows() {}

  /**
   * Returns the flow of a query that only inserts. Any other gives a flow that fails validation.
   */
  @SuppressWarnings("unchecked") // The changelog stands in only so that validation can go on.
  public static FlowDefinition<RowData> appends(String name, String target, Table query) {
    try {
      return new FlowDefinition<>(
          name,
          target,
          environment(query)
              .<RowData>toDataStream(
                  query, query.getResolvedSchema().toSourceRowDataType().toInternal()),
          false);
    } catch (TableException e) {
      if (!String.valueOf(e.getMessage()).contains("doesn't support consuming")) {
        throw e;
      }
      var flow =
          new FlowDefinition<>(
              name,
              target,
              (DataStream<RowData>) (DataStream<?>) environment(query).toChangelogStream(query),
              false);
      flow.addProblem(
          "its query updates or deletes rows, which an append flow cannot. Use updateFlow(...).");
      return flow;
    }
  }

  public static FlowDefinition<Row> updates(String name, String target, Table query) {
    DataStream<Row> changes = environment(query).toChangelogStream(query);
    var flow = new FlowDefinition<>(name, target, changes, true);
    List<String> names = query.getResolvedSchema().getColumnNames();
    flow.setQuery(key ->
        !QueryOrder.ranksOutside(changes.getTransformation(), key)
            && identifiesRows(
                query, key.stream().map(names::get).toList(), changes.getExecutionEnvironment()));
    return flow;
  }

  /**
   * Has the planner plan, but not run, an insert into a table with that primary key. The flow's own
   * plan stays the same whatever the key, and so does its state.
   */
  private static boolean identifiesRows(
      Table query, List<String> key, StreamExecutionEnvironment env) {
    Schema.Builder schema = Schema.newBuilder().primaryKey(key);
    for (DataTypes.Field column :
        DataType.getFields(query.getResolvedSchema().toSourceRowDataType())) {
      schema.column(
          column.getName(),
          key.contains(column.getName()) ? column.getDataType().notNull() : column.getDataType());
    }
    int known = env.getTransformations().size();
    TableConfig settings = environment(query).getConfig();
    UpsertMaterialize chosen = settings.get(TABLE_EXEC_SINK_UPSERT_MATERIALIZE);
    try {
      settings.set(TABLE_EXEC_SINK_UPSERT_MATERIALIZE, UpsertMaterialize.AUTO);
      return !query
          .insertInto(
              TableDescriptor.forConnector("blackhole").schema(schema.build()).build(),
              InsertConflictStrategy.deduplicate())
          .explain()
          .contains("upsertMaterialize=[true]");
    } catch (ValidationException e) {
      if (!String.valueOf(e.getMessage()).contains("only accepts INSERT")) {
        throw e;
      }
      return true;
    } finally {
      settings.set(TABLE_EXEC_SINK_UPSERT_MATERIALIZE, chosen);
      // A connector may add operators to the environment as it is planned.
      env.getTransformations().subList(known, env.getTransformations().size()).clear();
    }
  }

  private static StreamTableEnvironment environment(Table query) {
    if (query instanceof TableImpl table
        && table.getTableEnvironment() instanceof StreamTableEnvironment tables) {
      return tables;
    }
    throw new PipelineException(
        "A flow's Table must come from StreamTableEnvironment.create(env), with the pipeline's own"
            + " env.");
  }
}
