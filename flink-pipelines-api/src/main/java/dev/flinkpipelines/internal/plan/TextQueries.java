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
import java.util.function.Predicate;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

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

    List<Transformation<?>> kept = new ArrayList<>(env.getTransformations());
    try {
      // A view's rows are made by an operator, which must not be added twice.
      Map<Dataset, Tables.Input> views = new HashMap<>();
      Function<Predicate<String>, Table> parser =
          isRead -> {
            Map<Dataset, Tables.Input> tables = new HashMap<>();
            return Tables.parse(
                env,
                query.sql(),
                datasets.andThen(dataset ->
                    (dataset instanceof Dataset.View ? views : tables)
                        .computeIfAbsent(dataset, _ -> read(definition, dataset, flow, isRead))));
          };
      return query.plan().apply(narrowed(parser));
    } catch (RuntimeException e) {
      // The flows into the tables that it reads may have been planned meanwhile.
      for (FlowDefinition<?> other : definition.flows()) {
        if (other.input() instanceof FlowInput.Rows<?> rows) {
          kept.addAll(Transformations.upTo(rows.stream().getTransformation()));
        }
      }
      env.getTransformations().retainAll(kept);
      throw e instanceof PipelineException own
          ? own
          : new PipelineException("its query cannot be planned. " + reasons(e), e);
    }
  }

  /**
   * Returns the query over only those of its tables' columns that it names. Flink pushes no
   * projection into a stream.
   */
  private static Table narrowed(Function<Predicate<String>, Table> parser) {
    Table whole = parser.apply(_ -> true);
    String expanded = Tables.expanded(whole);
    // A natural join, and an alias with a list of columns, use columns without naming them.
    return expanded.matches("(?s).*(\\bNATURAL\\b|AS `[^`]*` \\(|\\.\\*|SELECT \\*).*")
        ? whole
        : parser.apply(column -> expanded.contains(column.replace("`", "``") + "`"));
  }

  private static Tables.Input read(
      Definition definition, Dataset dataset, FlowDefinition<?> reader, Predicate<String> isRead) {
    try {
      if (dataset instanceof Dataset.View view) {
        return new Tables.Input(rowsOf(view.stream(), view.label(), reader), false);
      }
      var shapes = new TableShapes(definition);
      List<RowType.RowField> all = shapes.columns(dataset.name()).getFields();
      List<RowType.RowField> read =
          all.stream().filter(column -> isRead.test(column.getName())).toList();
      var table =
          new TableRead<>(
              dataset.name(),
              Tables.typeOf(new RowType(read.isEmpty() ? all.subList(0, 1) : read)));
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
