package dev.flinkpipelines.kafka.internal.producer;

import dev.flinkpipelines.internal.row.JsonWriter;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/** Spark's contract for the columns that make a record. Other columns are ignored. */
public record RecordColumns(int value, int key, int topic, int partition, int headers) {
  public static final int ABSENT = -1;
  public static final RecordColumns NONE =
      new RecordColumns(ABSENT, ABSENT, ABSENT, ABSENT, ABSENT);

  public static RecordColumns of(RowType row) {
    return new RecordColumns(
        find(row, "value"),
        find(row, "key"),
        find(row, "topic"),
        find(row, "partition"),
        find(row, "headers"));
  }

  static int find(RowType row, String name) {
    return KeyColumns.indexOf(row, name);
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
    if (serializers.value() != null && options.has(KafkaOptions.VALUE_FORMAT)) {
      problems.accept("give either a value serializer or the option 'value.format'.");
    } else if (serializers.value() == null
        && options.get(KafkaOptions.VALUE_FORMAT) == KafkaOptions.ValueFormat.RAW) {
      RowType row = flow.rowMapper().type();
      of(row).check(row, hasTopicOption, problems);
      return;
    } else if (serializers.value() == null) {
      JsonWriter.check(flow.rowMapper().type(), "", problems);
    }
    if (!hasTopicOption) {
      problems.accept("it needs the option 'topic' to send whole rows.");
    }
  }

  private void check(RowType row, boolean hasTopicOption, Consumer<String> problems) {
    if (value == ABSENT) {
      problems.accept(
          "the flow has no column 'value', only "
              + Names.quoted(row.getFieldNames())
              + ". Add one, or send whole rows by setting the option 'value.format' to json.");
    }
    if (topic == ABSENT && !hasTopicOption) {
      problems.accept("it needs the option 'topic' or a column 'topic'.");
    }
    Predicate<LogicalType> isBytes =
        type -> type.isAnyOf(LogicalTypeRoot.VARCHAR, LogicalTypeRoot.VARBINARY);
    expect(row, value, isBytes, "a string or binary", problems);
    expect(row, key, isBytes, "a string or binary", problems);
    expect(
        row,
        hasTopicOption ? ABSENT : topic,
        type -> type.is(LogicalTypeRoot.VARCHAR),
        "a string",
        problems);
    expect(row, partition, type -> type.is(LogicalTypeRoot.INTEGER), "an int", problems);
    expect(
        row,
        headers,
        type ->
            type instanceof ArrayType array
                && array.getElementType() instanceof RowType header
                && header.getFieldCount() == 2
                && find(header, "key") != ABSENT
                && header.getTypeAt(find(header, "key")).is(LogicalTypeRoot.VARCHAR)
                && find(header, "value") != ABSENT
                && isBytes.test(header.getTypeAt(find(header, "value"))),
        "a list of (key string, value binary)",
        problems);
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
