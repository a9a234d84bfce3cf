package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Tables;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.model.ViewShape;
import dev.flinkpipelines.internal.query.EmptyGroup;
import dev.flinkpipelines.internal.query.Fingerprint;
import dev.flinkpipelines.internal.query.ResultRows;
import dev.flinkpipelines.internal.source.TableRead;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.Row;

/**
 * Plans the query of a materialized view. It stands apart so that pipelines without SQL need no
 * planner.
 */
public final class ViewQueries {
  private ViewQueries() {}

  /**
   * Returns the changes of a query with its shape, or refuses one that a table could not stay equal
   * to.
   */
  public static FlowInput<Row> plan(Table query, Definition definition) {
    String sql = Tables.expanded(query);
    if (sql.matches("(?is).*/\\*\\+[^*]*STATE_TTL.*")) {
      return new FlowInput.Refused<>(
          "its query has the hint STATE_TTL, and would forget rows that the result depends on."
              + " Remove the hint, or use updateFlow(...).");
    }
    StreamTableEnvironment tables = Tables.environmentOf(query);
    tables.getConfig().setIdleStateRetention(Duration.ZERO);
    DataStream<Row> changes = tables.toChangelogStream(query);
    Transformation<?> result = changes.getTransformation();
    Optional<String> unsteady = ResultRows.unsteadyFunction(result);
    if (unsteady.isPresent()) {
      throw new PipelineException(
          "its query calls %s, whose value changes while the rows do not. Compute it in the flow into a streaming table, and read that column."
              .formatted(unsteady.get()));
    }
    var shapes = new TableShapes(definition);
    boolean readsChanges =
        ResultRows.sources(result).stream()
            .flatMap(source -> TableRead.of(source).stream())
            .anyMatch(read -> shapes.hasChanges(read.table()));
    List<Column> columns = query.getResolvedSchema().getColumns();
    List<Column> key = ResultRows.key(result).stream().map(columns::get).toList();
    var shape =
        new ViewShape(
            readsChanges || !ResultRows.onlyGrow(result),
            key.stream().allMatch(ViewQueries::canBeKey)
                ? key.stream().map(Column::getName).toList()
                : List.of(),
            Fingerprint.digestOf(
                sql,
                columns,
                readsChanges,
                Fingerprint.of(result, List.of()).map(Fingerprint::digest).orElse("")));
    EmptyGroup.insertInto(result);
    return new FlowInput.Rows<>(changes, shape);
  }

  /**
   * The table must tell apart all values that the query does, and an option must be able to name
   * it.
   */
  private static boolean canBeKey(Column column) {
    LogicalType type = column.getDataType().getLogicalType();
    return column.getName().matches("[\\p{L}\\w]+")
        && type.getChildren().isEmpty()
        && !type.is(LogicalTypeRoot.VARIANT)
        && !type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
        && !(type.is(LogicalTypeFamily.TIMESTAMP) && LogicalTypeChecks.getPrecision(type) > 6);
  }
}
