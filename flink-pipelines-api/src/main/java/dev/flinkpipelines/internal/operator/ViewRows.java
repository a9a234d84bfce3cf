package dev.flinkpipelines.internal.operator;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.flink.Tables;
import dev.flinkpipelines.row.RowMapper;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Gives a query a view's elements as rows, with the columns that a sink would get. */
public final class ViewRows<T> extends RichMapFunction<T, RowData> {
  private static final long serialVersionUID = 1L;

  private final TypeInformation<T> type;
  private final String view;
  private final String flow;
  private final String sink;
  private transient RowMapper<T> mapper;
  private transient UnaryOperator<RowData> forPlanner;

  public ViewRows(TypeInformation<T> type, String view, String flow, String sink) {
    this.type = type;
    this.view = view;
    this.flow = flow;
    this.sink = sink;
  }

  @Override
  public void open(OpenContext context) {
    mapper = RowMapper.of(type);
    forPlanner = Tables.forPlanner(mapper.type());
  }

  @Override
  public RowData map(@Nullable T element) {
    if (element == null) {
      throw fail("it holds a null element.");
    } else if (RowMapper.kindOf(element) != RowKind.INSERT) {
      throw fail(
          "it holds a row of kind "
              + RowMapper.kindOf(element)
              + ", and a query as text reads only inserts. Give the flow a Table from"
              + " fromChangelogStream(...).");
    }
    try {
      return forPlanner.apply(mapper.toRow(element));
    } catch (PipelineException e) {
      throw fail(String.valueOf(e.getMessage()));
    }
  }

  private PipelineException fail(String cause) {
    return new PipelineException(
        Problem.of("its query cannot read " + view + ": " + cause).in(flow, sink));
  }
}
