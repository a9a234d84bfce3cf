package dev.flinkpipelines.spi;

import dev.flinkpipelines.failure.Names;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.row.RowMapper;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Columns that an option names, as a key to partition, cluster or order rows by. */
public final class KeyColumns {
  private KeyColumns() {}

  /** Returns the positions of the columns that an option names, in any case. Reports the others. */
  public static int[] find(
      RowType row, SinkOptions options, ConfigOption<String> option, Consumer<String> problems) {
    Set<Integer> positions = new LinkedHashSet<>();
    List<String> columns = row.getFieldNames();
    for (String name : options.names(option)) {
      int position =
          columns.contains(name)
              ? columns.indexOf(name)
              : IntStream.range(0, columns.size())
                  .filter(i -> columns.get(i).equalsIgnoreCase(name))
                  .findFirst()
                  .orElse(-1);
      if (position < 0) {
        problems.accept(
            "the flow has no column '%s' for the option '%s'.%s"
                .formatted(name, option.key(), Names.suggest(name, columns)));
      } else if (!row.getTypeAt(position).getChildren().isEmpty()) {
        problems.accept(
            "column '%s' is %s, but the option '%s' takes only columns of single values."
                .formatted(name, row.getTypeAt(position), option.key()));
      } else if (!positions.add(position)) {
        problems.accept(
            "column '%s' is named twice in the option '%s'.".formatted(name, option.key()));
      }
    }
    return positions.stream().mapToInt(Integer::intValue).toArray();
  }

  /** Returns the positions, for code that runs after validation. */
  public static int[] find(RowType row, SinkOptions options, ConfigOption<String> option) {
    return find(
        row,
        options,
        option,
        problem -> {
          throw new PipelineException(problem);
        });
  }

  /** Sends all rows with equal values in these columns to one subtask, in their order. */
  public static <T> DataStream<T> shuffle(
      FlowContext<T> flow, DataStream<T> rows, int[] positions) {
    // Only the shuffle is wanted, not the keyed state that a KeyedStream gives the next operator.
    return new DataStream<>(
        rows.getExecutionEnvironment(),
        rows.keyBy(new Hash<>(flow, positions), Types.INT).getTransformation());
  }

  private static final class Hash<T> implements KeySelector<T, Integer> {
    private static final long serialVersionUID = 1L;

    private final FlowContext<T> flow;
    private final int[] positions;
    private transient @Nullable ToIntFunction<T> hash;

    Hash(FlowContext<T> flow, int[] positions) {
      this.flow = flow;
      this.positions = positions;
    }

    @Override
    public Integer getKey(T element) {
      if (hash == null) {
        RowMapper<T> mapper = flow.rowMapper();
        List<RowData.FieldGetter> getters =
            Arrays.stream(positions)
                .mapToObj(i -> RowData.createFieldGetter(mapper.type().getTypeAt(i), i))
                .toList();
        hash =
            value -> {
              RowData row = mapper.toRow(value);
              return Arrays.deepHashCode(
                  getters.stream().map(getter -> getter.getFieldOrNull(row)).toArray());
            };
      }
      try {
        return hash.applyAsInt(element);
      } catch (PipelineException e) {
        throw flow.blame(e);
      }
    }
  }
}
