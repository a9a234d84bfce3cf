package dev.flinkpipelines.spi;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.wording.Names;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.types.logical.RowType;

/** Columns that an option names, as a key to partition, cluster or order rows by. */
public final class KeyColumns {
  private KeyColumns() {}

  /** Returns the position of a column, in any case unless one matches exactly, or else -1. */
  public static int indexOf(RowType row, String name) {
    List<String> columns = row.getFieldNames();
    return columns.contains(name)
        ? columns.indexOf(name)
        : IntStream.range(0, columns.size())
            .filter(i -> columns.get(i).equalsIgnoreCase(name))
            .findFirst()
            .orElse(-1);
  }

  /** Returns the positions of the columns that an option names, and reports the others. */
  public static int[] find(
      RowType row, SinkOptions options, ConfigOption<String> option, Consumer<String> problems) {
    Set<Integer> positions = new LinkedHashSet<>();
    for (String name : options.names(option)) {
      int position = indexOf(row, name);
      if (position < 0) {
        problems.accept(missing(row, name, option));
      } else if (!row.getTypeAt(position).getChildren().isEmpty()
          && !isStartOfVersion(row, position)) {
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

  /**
   * Returns the positions, for code that runs after validation.
   *
   * @throws PipelineException if the option's value is not known yet
   */
  public static int[] find(RowType row, SinkOptions options, ConfigOption<String> option) {
    if (options.has(option)) {
      // Unlike names(), this refuses a reference.
      options.get(option);
    }
    return find(
        row,
        options,
        option,
        problem -> {
          throw new PipelineException(problem);
        });
  }

  /**
   * Returns the position of one column that an option names.
   *
   * @throws PipelineException if there is none
   */
  public static int require(RowType row, String name, ConfigOption<String> option) {
    int position = indexOf(row, name);
    if (position < 0) {
      throw new PipelineException(missing(row, name, option));
    }
    return position;
  }

  private static String missing(RowType row, String name, ConfigOption<String> option) {
    return "the flow has no column '%s' for the option '%s'.%s"
        .formatted(name, option.key(), Names.suggest(name, row.getFieldNames()));
  }

  /**
   * With a sequence of several columns, the key of a table of history has a struct of single
   * values.
   */
  private static boolean isStartOfVersion(RowType row, int position) {
    return row.getFieldNames().get(position).equals("__START_AT")
        && row.getTypeAt(position) instanceof RowType struct
        && struct.getChildren().stream().allMatch(field -> field.getChildren().isEmpty());
  }
}
