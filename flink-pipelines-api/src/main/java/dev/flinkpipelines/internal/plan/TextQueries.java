package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Tables;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.operator.ViewRows;
import dev.flinkpipelines.internal.source.TableRead;
import dev.flinkpipelines.row.RowMapper;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;

/** Plans a query that is text. It stands apart so that pipelines without SQL need no planner. */
final class TextQueries {
  private TextQueries() {}

  /**
   * Returns the flow's input. A failure leaves the environment as it was.
   *
   * @param datasets finds each name that the query reads
   */
  static <T> FlowInput<T> plan(
      Definition definition,
      FlowDefinition<T> flow,
      FlowInput.Text<T> query,
      Function<String, Dataset> datasets) {
    StreamExecutionEnvironment env = definition.env();
    Map<Dataset, Tables.Input> inputs = new HashMap<>();
    List<Transformation<?>> kept = new ArrayList<>(env.getTransformations());
    try {
      return query
          .plan()
          .apply(
              Tables.parse(
                  env,
                  query.sql(),
                  name ->
                      inputs.computeIfAbsent(
                          datasets.apply(name), dataset -> read(definition, dataset, flow))));
    } catch (RuntimeException e) {
      // The flows into the tables that it reads may have been planned meanwhile.
      for (FlowDefinition<?> other : definition.flows()) {
        if (other.input() instanceof FlowInput.Rows<?> rows) {
          kept.addAll(rows.stream().getTransformation().getTransitivePredecessors());
        }
      }
      env.getTransformations().retainAll(kept);
      throw e instanceof PipelineException own
          ? own
          : new PipelineException("its query cannot be planned. " + reasons(e), e);
    }
  }

  private static Tables.Input read(
      Definition definition, Dataset dataset, FlowDefinition<?> reader) {
    try {
      if (dataset instanceof Dataset.View view) {
        return new Tables.Input(rowsOf(view.stream(), view.label(), reader), false);
      }
      var shapes = new TableShapes(definition);
      var table = new TableRead<>(dataset.name(), Tables.typeOf(shapes.columns(dataset.name())));
      return new Tables.Input(
          table.open(definition.env(), WatermarkStrategy.noWatermarks()),
          shapes.hasChanges(dataset.name()));
    } catch (PipelineException e) {
      throw new PipelineException(
          "its query cannot read " + dataset.label() + ": " + e.getMessage(), e);
    }
  }

  /**
   * Flink's own conversion would take a record's dates, timestamps and decimals for opaque objects.
   */
  private static <E> DataStream<RowData> rowsOf(
      DataStream<E> stream, String view, FlowDefinition<?> reader) {
    DataStream<RowData> rows =
        stream
            .map(
                new ViewRows<>(stream.getType(), view, reader.name(), reader.target()),
                Tables.typeOf(RowMapper.of(stream.getType()).type()))
            .name("Rows of " + view);
    if (!Transformations.isShuffle(stream.getTransformation())) {
      Transformations.follow(rows.getTransformation(), stream.getTransformation());
    }
    return rows;
  }

  /** The planner's outer message may say only that something failed. */
  private static String reasons(Throwable failure) {
    String said = String.valueOf(failure.getMessage());
    String below = failure.getCause() == null ? "" : reasons(failure.getCause());
    return said.contains(below) ? said : said + " " + below;
  }
}
