package dev.flinkpipelines.kafka.internal.producer;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.JsonWriter;
import dev.flinkpipelines.internal.row.SomeColumns;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.ObjectStreamException;
import java.io.UTFDataFormatException;
import java.nio.charset.CharacterCodingException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.ExceptionUtils;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** Turns a flow's elements into Kafka records. One thread uses it. */
public final class RecordMapper<T> {
  /** Makes a key or a value, from the element itself or from the element as a row. */
  private interface Part<T> {
    byte @Nullable [] bytes(T element, RowData row) throws IOException;
  }

  private static final RowData NO_ROW = new GenericRowData(0);

  private final Function<T, RowData> rows;
  private final RecordColumns columns;
  private final @Nullable String fixedTopic;
  private final boolean updates;
  private final Part<T> key;
  private final Part<T> value;
  private final RecordHeaders headers;
  private final List<String> names;
  private final Set<String> checkedTopics = new HashSet<>();

  public RecordMapper(
      FlowContext<T> flow,
      ProducerSettings settings,
      Serializers serializers,
      SerializationSchema.InitializationContext context)
      throws Exception {
    SinkOptions options = settings.options();
    updates = flow.updates();
    boolean hasKeyColumns = options.has(KafkaOptions.KEY_COLUMNS);
    RowMapper<T> mapper = RecordColumns.areNeeded(options, serializers) ? flow.rowMapper() : null;
    RowType type = mapper == null ? RowType.of() : mapper.type();
    names = type.getFieldNames();
    columns = RecordColumns.of(flow, serializers);
    fixedTopic = settings.topic().orElse(null);
    if (fixedTopic == null && columns.topic() == RecordColumns.ABSENT) {
      throw new PipelineException("it needs the option 'topic'.");
    } else if (fixedTopic != null && options.has(KafkaOptions.TOPIC_COLUMN)) {
      throw new PipelineException(
          "its connection is for one topic, so it cannot take the option 'topic.column'.");
    }
    headers = new RecordHeaders(type, columns.headers());
    int[] keyColumns = KeyColumns.find(type, options, KafkaOptions.KEY_COLUMNS);
    IntPredicate isRead =
        column ->
            columns.isEnvelope(column)
                || column == columns.key()
                || column == columns.value()
                || IntStream.of(keyColumns).anyMatch(part -> part == column);
    rows =
        mapper != null && IntStream.range(0, names.size()).anyMatch(isRead)
            ? SomeColumns.reader(flow.type(), mapper, isRead)
            : _ -> NO_ROW;
    if (serializers.key() != null) {
      key = serialized(serializers.key(), context);
    } else {
      key = hasKeyColumns ? key(type, keyColumns) : column(type, columns.key());
    }
    if (serializers.value() != null) {
      value = serialized(serializers.value(), context);
    } else {
      value =
          RecordColumns.areRaw(options, serializers)
              ? column(type, columns.value())
              : json(JsonWriter.ofElements(flow.type(), columns::isEnvelope));
    }
  }

  public ProducerRecord<byte[], byte[]> map(T element) throws IOException {
    RowData row = rows.apply(element);
    byte[] keyBytes = key.bytes(element, row);
    if (updates && keyBytes == null) {
      throw new PipelineException("a change has a null key, so no later change could replace it.");
    }
    byte[] valueBytes = RowMapper.isRetraction(element) ? null : value.bytes(element, row);
    return new ProducerRecord<>(
        fixedTopic != null ? fixedTopic : topic(row),
        partition(row),
        null,
        keyBytes,
        valueBytes,
        headers.of(row));
  }

  private String topic(RowData row) {
    if (row.isNullAt(columns.topic())) {
      throw new PipelineException(
          "column '%s' is null in a row, and there is no option 'topic'."
              .formatted(names.get(columns.topic())));
    }
    String topic = row.getString(columns.topic()).toString();
    if (!checkedTopics.contains(topic)) {
      if (!KafkaOptions.isTopicName(topic)) {
        throw new PipelineException(
            "column '%s' holds no name of a topic in a row. That has up to 249 letters, digits, '.', '_' and '-'."
                .formatted(names.get(columns.topic())));
      }
      checkedTopics.add(topic);
    }
    return topic;
  }

  private @Nullable Integer partition(RowData row) {
    if (columns.partition() == RecordColumns.ABSENT || row.isNullAt(columns.partition())) {
      return null;
    } else if (row.getInt(columns.partition()) < 0) {
      throw new PipelineException(
          "column '%s' is negative in a row.".formatted(names.get(columns.partition())));
    }
    return row.getInt(columns.partition());
  }

  private static <T> Part<T> column(RowType type, int position) throws IOException {
    if (position == RecordColumns.ABSENT) {
      return (_, _) -> null;
    }
    ColumnBytes bytes = ColumnBytes.of(type.getTypeAt(position));
    return (_, row) -> bytes.read(row, position);
  }

  private static <T> Part<T> key(RowType type, int[] positions) throws IOException {
    if (positions.length == 1) {
      return column(type, positions[0]);
    }
    var writer = new JsonWriter(type, positions);
    return (_, row) -> writer.object(row);
  }

  private static <T> Part<T> json(JsonWriter writer) {
    return (element, _) -> writer.object(element);
  }

  @SuppressWarnings("unchecked") // A builder cannot know which flows will use its sink.
  private static <T> Part<T> serialized(
      SerializationSchema<?> schema, SerializationSchema.InitializationContext context)
      throws Exception {
    schema.open(context);
    return (element, row) -> {
      try {
        return ((SerializationSchema<T>) schema).serialize(element);
      } catch (RuntimeException e) {
        // A schema registry may be back after a restart. A row that does not fit will not change.
        if (ExceptionUtils.findThrowable(e, RecordMapper::isOutage).isPresent()
            && ExceptionUtils.findThrowable(e, RecordMapper::isRegistryRefusal).isEmpty()) {
          throw e;
        }
        throw new PipelineException("its serializer failed on a row: " + e, e);
      }
    };
  }

  /**
   * Some libraries report a value that they cannot encode as an IOException. Jackson may be shaded.
   */
  private static boolean isOutage(Throwable failure) {
    return switch (failure) {
      case CharacterCodingException _,
          CharConversionException _,
          UTFDataFormatException _,
          ObjectStreamException _ ->
          false;
      case IOException _ -> !failure.getClass().getName().contains(".jackson.");
      case RetriableException _, TimeoutException _ -> true;
      default -> false;
    };
  }

  /**
   * Flink wraps every answer of Confluent's registry in an IOException, also that a schema is
   * incompatible.
   */
  private static boolean isRegistryRefusal(Throwable failure) {
    return String.valueOf(failure.getMessage()).matches("(?s).*; error code: (409|422)\\d*");
  }
}
