package dev.flinkpipelines.internal.plan;

import static org.apache.flink.table.api.config.ExecutionConfigOptions.TABLE_EXEC_SINK_UPSERT_MATERIALIZE;

import dev.flinkpipelines.internal.flink.Tables;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.query.QueryOrder;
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
import org.apache.flink.table.api.config.ExecutionConfigOptions.UpsertMaterialize;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;

/** Turns queries into streams. It stands apart so that pipelines without SQL need no planner. */
public final class TableFlows {
  private TableFlows() {}

  /** Returns the rows of a query that only inserts, and refuses any other. */
  public static FlowInput<RowData> appends(Table query) {
    try {
      return new FlowInput.Rows<>(
          Tables.environmentOf(query)
              .toDataStream(query, query.getResolvedSchema().toSourceRowDataType().toInternal()),
          null);
    } catch (TableException e) {
      if (!String.valueOf(e.getMessage()).contains("doesn't support consuming")) {
        throw e;
      }
      return new FlowInput.Refused<>(
          "its query updates or deletes rows, which an append flow cannot. Use updateFlow(...).");
    }
  }

  public static FlowInput<Row> updates(Table query) {
    DataStream<Row> changes = Tables.environmentOf(query).toChangelogStream(query);
    List<String> names = query.getResolvedSchema().getColumnNames();
    return new FlowInput.Rows<>(
        changes,
        key ->
            !QueryOrder.ranksOutside(changes.getTransformation(), key)
                && identifiesRows(
                    query,
                    key.stream().map(names::get).toList(),
                    changes.getExecutionEnvironment()));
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
    TableConfig settings = Tables.environmentOf(query).getConfig();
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
}
