package dev.flinkpipelines.kafka.internal.producer;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Strings;
import dev.flinkpipelines.internal.row.JsonWriter;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.ExceptionUtils;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Turns a flow's elements into Kafka records. One thread uses it. */
public final class RecordMapper<T> {
  /** Makes a key or a value, from the element itself or from the element as a row. */
  private interface Part<T> {
    byte @Nullable [] bytes(T element, RowData row) throws IOException;
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record RowHeader(String key, byte @Nullable [] value) implements Header {}

  private static final RowData NO_ROW = new GenericRowData(0);

  private final @Nullable RowMapper<T> rows;
  private final RecordColumns columns;
  private final @Nullable String fixedTopic;
  private final boolean updates;
  private final Part<T> key;
  private final Part<T> value;
  private final Function<RowData, @Nullable List<Header>> headers;

  public RecordMapper(
      FlowContext<T> flow,
      ProducerSettings settings,
      Serializers serializers,
      SerializationSchema.InitializationContext context)
      throws Exception {
    SinkOptions options = settings.options();
    updates = flow.updates();
    boolean hasKeyColumns = options.has(KafkaOptions.KEY_COLUMNS);
    // With its own serializers, a flow's elements need not have columns at all.
    rows = serializers.value() == null || hasKeyColumns ? flow.rowMapper() : null;
    RowType type = rows == null ? RowType.of() : rows.type();
    boolean raw =
        serializers.value() == null
            && options.get(KafkaOptions.VALUE_FORMAT) == KafkaOptions.ValueFormat.RAW;
    columns = raw ? RecordColumns.of(type) : RecordColumns.NONE;
    fixedTopic = settings.topic().orElse(null);
    if (fixedTopic == null && columns.topic() == RecordColumns.ABSENT) {
      throw new PipelineException("it needs the option 'topic'.");
    }
    headers =
        columns.headers() == RecordColumns.ABSENT ? row -> null : headers(type, columns.headers());
    if (serializers.key() != null) {
      key = serialized(serializers.key(), context);
    } else {
      key =
          hasKeyColumns
              ? key(type, KeyColumns.find(type, options, KafkaOptions.KEY_COLUMNS))
              : column(type, columns.key());
    }
    if (serializers.value() != null) {
      value = serialized(serializers.value(), context);
    } else {
      value =
          raw
              ? column(type, columns.value())
              : json(type, IntStream.range(0, type.getFieldCount()).toArray());
    }
  }

  public ProducerRecord<byte[], byte[]> map(T element) throws IOException {
    RowData row = rows == null ? NO_ROW : rows.toRow(element);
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
        headers.apply(row));
  }

  private String topic(RowData row) {
    if (row.isNullAt(columns.topic())) {
      throw new PipelineException(
          "column 'topic' is null in a row, and there is no option 'topic'.");
    }
    return row.getString(columns.topic()).toString();
  }

  private @Nullable Integer partition(RowData row) {
    if (columns.partition() == RecordColumns.ABSENT || row.isNullAt(columns.partition())) {
      return null;
    } else if (row.getInt(columns.partition()) < 0) {
      throw new PipelineException("column 'partition' is negative in a row.");
    }
    return row.getInt(columns.partition());
  }

  private static Function<RowData, @Nullable List<Header>> headers(RowType type, int position) {
    var header = (RowType) type.getTypeAt(position).getChildren().getFirst();
    int name = RecordColumns.find(header, "key");
    int content = RecordColumns.find(header, "value");
    return row -> {
      if (row.isNullAt(position)) {
        return null;
      }
      ArrayData given = row.getArray(position);
      List<Header> headers = new ArrayList<>(given.size());
      for (int i = 0; i < given.size(); i++) {
        if (given.isNullAt(i) || given.getRow(i, 2).isNullAt(name)) {
          throw new PipelineException("column 'headers' holds a header without a key.");
        }
        headers.add(
            new RowHeader(
                given.getRow(i, 2).getString(name).toString(),
                bytes(header, given.getRow(i, 2), content)));
      }
      return headers;
    };
  }

  private static <T> Part<T> column(RowType type, int position) {
    return (element, row) -> position == RecordColumns.ABSENT ? null : bytes(type, row, position);
  }

  private static byte @Nullable [] bytes(RowType type, RowData row, int position) {
    if (row.isNullAt(position)) {
      return null;
    }
    return type.getTypeAt(position).is(LogicalTypeRoot.VARCHAR)
        ? Strings.utf8(row.getString(position))
        : row.getBinary(position);
  }

  private static <T> Part<T> key(RowType type, int[] positions) throws IOException {
    if (positions.length != 1) {
      return json(type, positions);
    } else if (type.getTypeAt(positions[0])
        .isAnyOf(LogicalTypeRoot.VARCHAR, LogicalTypeRoot.VARBINARY)) {
      return column(type, positions[0]);
    }
    var writer = new JsonWriter(type, positions);
    return (element, row) -> row.isNullAt(positions[0]) ? null : writer.bareValue(row);
  }

  private static <T> Part<T> json(RowType type, int[] positions) throws IOException {
    var writer = new JsonWriter(type, positions);
    return (element, row) -> writer.object(row);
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
        if (ExceptionUtils.findThrowable(
                e,
                cause ->
                    cause instanceof SocketException
                        || cause instanceof InterruptedIOException
                        || cause instanceof UnknownHostException)
            .isPresent()) {
          throw e;
        }
        throw new PipelineException("its serializer failed on a row: " + e, e);
      }
    };
  }
}
