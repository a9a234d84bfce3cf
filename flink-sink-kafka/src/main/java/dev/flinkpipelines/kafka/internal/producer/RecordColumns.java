package dev.flinkpipelines.kafka.internal.producer;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.option.RawOptions;
import dev.flinkpipelines.internal.row.JsonWriter;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/**
 * The columns that make a record's parts: those that options name, and for raw values those of
 * Spark's contract.
 */
public record RecordColumns(int value, int key, int topic, int partition, List<Integer> headers) {
  public static final int ABSENT = -1;

  /**
   * Returns whether the flow's elements must have columns. With serializers of the user's they need
   * not.
   */
  static boolean areNeeded(SinkOptions options, Serializers serializers) {
    return serializers.value() == null || KafkaOptions.COLUMNS.stream().anyMatch(options::has);
  }

  static boolean areRaw(SinkOptions options, Serializers serializers) {
    return serializers.value() == null
        && options.get(KafkaOptions.VALUE_FORMAT) == KafkaOptions.ValueFormat.RAW;
  }

  /**
   * Finds the columns.
   *
   * @throws PipelineException if an option names one that the flow lacks
   */
  public static RecordColumns of(FlowContext<?> flow, Serializers serializers) {
    SinkOptions options = flow.options();
    RowType row = areNeeded(options, serializers) ? flow.rowMapper().type() : RowType.of();
    ToIntFunction<String> implied = name -> areRaw(options, serializers) ? find(row, name) : ABSENT;
    BiFunction<ConfigOption<String>, String, List<Integer>> named =
        (option, name) ->
            options.has(option) ? named(row, options, option) : List.of(implied.applyAsInt(name));
    return new RecordColumns(
        implied.applyAsInt("value"),
        options.has(KafkaOptions.KEY_COLUMNS) || serializers.key() != null
            ? ABSENT
            : implied.applyAsInt("key"),
        named.apply(KafkaOptions.TOPIC_COLUMN, "topic").getFirst(),
        named.apply(KafkaOptions.PARTITION_COLUMN, "partition").getFirst(),
        named.apply(KafkaOptions.HEADER_COLUMNS, "headers").stream()
            .filter(position -> position != ABSENT)
            .toList());
  }

  private static List<Integer> named(
      RowType row, SinkOptions options, ConfigOption<String> option) {
    List<String> names = RawOptions.names(options.get(option));
    if (names.isEmpty() || (names.size() > 1 && !option.equals(KafkaOptions.HEADER_COLUMNS))) {
      throw new PipelineException(Problem.ofOption(option.key(), "must name one column."));
    }
    return names.stream().map(name -> KeyColumns.require(row, name, option)).distinct().toList();
  }

  static int find(RowType row, String name) {
    return KeyColumns.indexOf(row, name);
  }

  /**
   * Returns whether a column goes into a record's headers, topic or partition, and so not into its
   * JSON.
   */
  boolean isEnvelope(int position) {
    return position == topic || position == partition || headers.contains(position);
  }

  public static void check(
      FlowContext<?> flow,
      Serializers serializers,
      boolean hasTopicOption,
      Consumer<String> problems) {
    SinkOptions options = flow.options();
    if (serializers.key() != null && options.has(KafkaOptions.KEY_COLUMNS)) {
      problems.accept("give either a key serializer or the option 'key.columns'.");
    } else if (options.has(KafkaOptions.KEY_COLUMNS)) {
      KeyColumns.find(flow.rowMapper().type(), options, KafkaOptions.KEY_COLUMNS, problems);
    }
    boolean isRaw = areRaw(options, serializers);
    if (serializers.value() != null && options.has(KafkaOptions.VALUE_FORMAT)) {
      problems.accept("give either a value serializer or the option 'value.format'.");
    } else if (serializers.value() == null && !isRaw) {
      JsonWriter.check(flow.rowMapper().type(), "", problems);
    }
    RecordColumns columns = of(flow, serializers);
    RowType row = areNeeded(options, serializers) ? flow.rowMapper().type() : RowType.of();
    if (isRaw && columns.value == ABSENT) {
      problems.accept(
          "the flow has no column 'value', only "
              + Names.quoted(row.getFieldNames())
              + ". Add one, or send whole rows by setting the option 'value.format' to json.");
    }
    if (options.has(KafkaOptions.TOPIC) && options.has(KafkaOptions.TOPIC_COLUMN)) {
      problems.accept("give only one of the options 'topic' and 'topic.column'.");
    } else if (!hasTopicOption && columns.topic == ABSENT) {
      problems.accept(
          isRaw
              ? "it needs the option 'topic' or a column 'topic'."
              : "it needs the option 'topic' or 'topic.column' to send whole rows.");
    }
    columns.checkTypes(
        row,
        hasTopicOption && !options.has(KafkaOptions.TOPIC_COLUMN),
        options.has(KafkaOptions.HEADER_COLUMNS),
        problems);
  }

  private void checkTypes(
      RowType row, boolean hasTopicOption, boolean namesHeaders, Consumer<String> problems) {
    Predicate<LogicalType> isBytes =
        type ->
            type.isAnyOf(
                LogicalTypeRoot.VARCHAR, LogicalTypeRoot.VARBINARY, LogicalTypeRoot.VARIANT);
    expect(row, value, isBytes, "a string or binary", problems);
    expect(row, key, isBytes, "a string or binary", problems);
    expect(
        row,
        hasTopicOption ? ABSENT : topic,
        type -> type.is(LogicalTypeRoot.VARCHAR),
        "a string",
        problems);
    expect(row, partition, type -> type.is(LogicalTypeRoot.INTEGER), "an int", problems);
    for (int position : headers) {
      if (namesHeaders) {
        expect(
            row,
            position,
            RecordHeaders::fits,
            "a single value, a map from strings to those, or a list of (key, value)",
            problems);
      } else {
        expect(
            row, position, RecordHeaders::isList, "a list of (key string, value binary)", problems);
      }
    }
  }

  private static void expect(
      RowType row,
      int position,
      Predicate<LogicalType> fits,
      String expected,
      Consumer<String> problems) {
    if (position != ABSENT && !fits.test(row.getTypeAt(position))) {
      problems.accept(
          "column '%s' must be %s, but is %s."
              .formatted(row.getFieldNames().get(position), expected, row.getTypeAt(position)));
    }
  }
}
