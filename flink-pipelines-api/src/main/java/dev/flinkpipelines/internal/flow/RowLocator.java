package dev.flinkpipelines.internal.flow;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.row.JsonWriter;
import dev.flinkpipelines.internal.row.SomeColumns;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Says how to find the row that a failure is about: by its key, or else by its position. It quotes
 * no other value.
 */
public final class RowLocator<T> {
  private static final int MAX_KEY_LENGTH = 300;

  private final FlowContext<T> flow;
  private final String stream;
  private final @Nullable List<String> keys;
  private long position;

  /** Marks a failure that needs no more words, since it may not be about the row at hand. */
  private static final class Located extends Exception {
    private static final long serialVersionUID = 1L;

    Located() {
      super("The failure names its row", null, false, false);
    }
  }

  /**
   * Counts the rows of one stream.
   *
   * @param stream follows "row 7 of"
   * @param keys the columns that identify a row, or null for those of the flow's sink
   */
  public RowLocator(FlowContext<T> flow, String stream, @Nullable List<String> keys) {
    this.flow = flow;
    this.stream = stream;
    this.keys = keys;
  }

  public RowLocator(FlowContext<T> flow, TaskInfo task) {
    this(flow, streamOf(task), null);
  }

  public static String streamOf(TaskInfo task) {
    return "subtask %d/%d since it started"
        .formatted(task.getIndexOfThisSubtask() + 1, task.getNumberOfParallelSubtasks());
  }

  /** Moves on to the next row. */
  public void next() {
    position++;
  }

  /** Returns a sentence about the current row. */
  public String describe(T element) {
    return keyOf(element).orElse("It is row " + position + " of " + stream + ".");
  }

  /** Adds that sentence to a failure, unless storage or the network caused it. */
  public PipelineException locate(PipelineException failure, T element) {
    return Stream.of(failure.getSuppressed()).anyMatch(Located.class::isInstance)
            || ExceptionUtils.findThrowable(failure, IOException.class).isPresent()
        ? failure
        : extend(failure, " " + describe(element));
  }

  /** Does the same for a row that was held back, and so has no position. */
  public PipelineException locateHeld(PipelineException failure, T element) {
    return extend(failure, keyOf(element).map(key -> " " + key).orElse(""));
  }

  private static PipelineException extend(PipelineException failure, String words) {
    var located =
        new PipelineException(
            failure.details().stream()
                .map(problem ->
                    new Problem(
                        problem.flow(), problem.sink(), problem.option(), problem.cause() + words))
                .toList(),
            failure.getCause());
    located.setStackTrace(failure.getStackTrace());
    located.addSuppressed(new Located());
    return located;
  }

  private Optional<String> keyOf(T element) {
    try {
      RowMapper<T> mapper = flow.rowMapper();
      int[] key =
          Objects.requireNonNullElseGet(keys, this::sinksKeys).stream()
              .mapToInt(name -> KeyColumns.indexOf(mapper.type(), name))
              .filter(column -> column >= 0)
              .toArray();
      RowData row = key.length == 0 ? null : keyColumns(mapper, element, key);
      if (row == null || IntStream.of(key).anyMatch(row::isNullAt)) {
        return Optional.empty();
      }
      String text = new String(new JsonWriter(mapper.type(), key).object(row), UTF_8);
      return Optional.of(
          "The row has the key "
              + (text.length() > MAX_KEY_LENGTH ? text.substring(0, MAX_KEY_LENGTH) + "..." : text)
              + ".");
    } catch (PipelineException | IOException hasNoKey) {
      return Optional.empty();
    }
  }

  private List<String> sinksKeys() {
    return flow.format()
        .keyOption()
        .map(option -> flow.options().names(SinkOptions.text(option, "")))
        .orElse(List.of());
  }

  /** The row may have failed over another column, so the others are not converted. */
  private RowData keyColumns(RowMapper<T> mapper, T element, int[] key) {
    return SomeColumns.reader(
            flow.type(), mapper, column -> IntStream.of(key).anyMatch(part -> part == column))
        .apply(element);
  }
}
