package dev.flinkpipelines.graph;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Some of a flow's columns as a key, and its hash to shuffle by. */
final class RowKey<T> implements KeySelector<T, Integer> {
  private static final long serialVersionUID = 1L;

  private final FlowContext<T> flow;
  private final int[] positions;
  private transient @Nullable Function<T, @Nullable Object[]> reader;

  RowKey(FlowContext<T> flow, int[] positions) {
    this.flow = flow;
    this.positions = positions;
  }

  @Nullable Object[] values(T element) {
    if (reader == null) {
      RowMapper<T> mapper = flow.rowMapper();
      List<RowData.FieldGetter> getters =
          Arrays.stream(positions)
              .mapToObj(i -> RowData.createFieldGetter(mapper.type().getTypeAt(i), i))
              .toList();
      reader =
          value -> {
            RowData row = mapper.toRow(value);
            @Nullable Object[] values = new Object[getters.size()];
            Arrays.setAll(values, i -> getters.get(i).getFieldOrNull(row));
            return values;
          };
    }
    try {
      return reader.apply(element);
    } catch (PipelineException e) {
      throw flow.blame(e);
    }
  }

  @Override
  public Integer getKey(T element) {
    return Arrays.deepHashCode(values(element));
  }
}
