package dev.flinkpipelines.graph;

import dev.flinkpipelines.failure.PipelineException;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.internal.TableImpl;
import org.apache.flink.table.data.RowData;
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
    return new FlowDefinition<>(name, target, environment(query).toChangelogStream(query), true);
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
