package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Tables;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.operator.ViewRows;
import dev.flinkpipelines.row.RowMapper;
import java.util.function.Function;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;

/** Plans a query that is text. It stands apart so that pipelines without SQL need no planner. */
final class TextQueries {
  private TextQueries() {}

  /**
   * Returns the flow's input. A failure leaves the environment as it was.
   *
   * @param views finds each name that the query reads
   */
  static <T> FlowInput<T> plan(
      StreamExecutionEnvironment env,
      FlowDefinition<T> flow,
      FlowInput.Text<T> query,
      Function<String, Dataset.View> views) {
    int known = env.getTransformations().size();
    try {
      return query
          .plan()
          .apply(Tables.parse(env, query.sql(), name -> rowsOf(views.apply(name), flow)));
    } catch (RuntimeException e) {
      env.getTransformations().subList(known, env.getTransformations().size()).clear();
      throw e instanceof PipelineException own
          ? own
          : new PipelineException("its query cannot be planned. " + reasons(e), e);
    }
  }

  private static DataStream<RowData> rowsOf(Dataset.View view, FlowDefinition<?> reader) {
    try {
      return rowsOf(view.stream(), view.label(), reader);
    } catch (PipelineException e) {
      throw new PipelineException(
          "its query cannot read " + view.label() + ": " + e.getMessage(), e);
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
