package dev.flinkpipelines.row;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.flinkpipelines.failure.PipelineException;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * Writes rows as Spark's {@code to_json} does in UTC, except that microseconds are kept. It goes
 * straight from the row to one reused generator, with no tree and no strings in between.
 */
public final class JsonWriter {
  private static final JsonFactory JSON =
      new JsonFactoryBuilder()
          .rootValueSeparator((String) null)
          .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .build();

  /** Writes a value that is not null. */
  private interface Value {
    void write(RowData row, int position) throws IOException;
  }

  private final ByteSink out = new ByteSink();
  private final ByteSink text = new ByteSink();
  private final IsoTimes times = new IsoTimes();
  private final Fields fields;
  private JsonGenerator json;

  /** Prepares to write the columns at the given positions. */
  public JsonWriter(RowType type, int[] positions) throws IOException {
    json = JSON.createGenerator(out);
    fields = new Fields(type, positions);
  }

  /** Reports the map keys that have no form as text. */
  public static void check(LogicalType type, String path, Consumer<String> problems) {
    if (type instanceof RowType row) {
      row.getFields()
          .forEach(
              field ->
                  check(
                      field.getType(),
                      path.isEmpty() ? field.getName() : path + "." + field.getName(),
                      problems));
    } else if (type instanceof MapType map
        && (!map.getKeyType().getChildren().isEmpty()
            || map.getKeyType().is(LogicalTypeRoot.VARBINARY))) {
      problems.accept(
          "column '%s' is a map with keys of type %s, which JSON cannot hold."
              .formatted(path, map.getKeyType()));
    } else {
      type.getChildren().forEach(child -> check(child, path, problems));
    }
  }

  public byte[] object(RowData row) throws IOException {
    begin();
    fields.write(row);
    json.flush();
    return out.toByteArray();
  }

  /** Returns the first column alone, without quotes. It must need no escapes. */
  public byte[] bareValue(RowData row) throws IOException {
    begin();
    fields.values[0].write(row, fields.positions[0]);
    json.flush();
    int quotes = out.array()[0] == '"' ? 1 : 0;
    return Arrays.copyOfRange(out.array(), quotes, out.size() - quotes);
  }

  private void begin() throws IOException {
    if (!json.getOutputContext().inRoot()) {
      json = JSON.createGenerator(out); // The last row failed halfway.
    }
    out.clear();
  }

  private final class Fields {
    final int[] positions;
    final SerializedString[] names;
    final Value[] values;

    Fields(RowType type, int[] positions) {
      this.positions = positions;
      this.names =
          Arrays.stream(positions)
              .mapToObj(i -> new SerializedString(type.getFieldNames().get(i)))
              .toArray(SerializedString[]::new);
      this.values =
          Arrays.stream(positions).mapToObj(i -> value(type.getTypeAt(i))).toArray(Value[]::new);
    }

    void write(RowData row) throws IOException {
      json.writeStartObject();
      for (int i = 0; i < positions.length; i++) {
        if (!row.isNullAt(positions[i])) {
          json.writeFieldName(names[i]);
          values[i].write(row, positions[i]);
        }
      }
      json.writeEndObject();
    }
  }

  private Value value(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> (row, i) -> json.writeBoolean(row.getBoolean(i));
      case TINYINT -> (row, i) -> json.writeNumber(row.getByte(i));
      case SMALLINT -> (row, i) -> json.writeNumber(row.getShort(i));
      case INTEGER -> (row, i) -> json.writeNumber(row.getInt(i));
      case BIGINT -> (row, i) -> json.writeNumber(row.getLong(i));
      case FLOAT -> (row, i) -> json.writeNumber(row.getFloat(i));
      case DOUBLE -> (row, i) -> json.writeNumber(row.getDouble(i));
      case DECIMAL ->
          (row, i) ->
              json.writeNumber(
                  row.getDecimal(
                          i, ((DecimalType) type).getPrecision(), ((DecimalType) type).getScale())
                      .toBigDecimal());
      case VARCHAR -> this::string;
      case VARBINARY -> (row, i) -> json.writeBinary(row.getBinary(i));
      case DATE -> (row, i) -> ascii(times.date(row.getInt(i)));
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          timestamp(
              LogicalTypeChecks.getPrecision(type),
              type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE));
      case ARRAY -> array((ArrayType) type);
      case MAP -> map((MapType) type);
      case ROW -> struct((RowType) type);
      default -> throw new IllegalArgumentException("Not a column type: " + type);
    };
  }

  private void string(RowData row, int position) throws IOException {
    text.clear();
    text.writeString(row, position);
    json.writeUTF8String(text.array(), 0, text.size());
  }

  private void ascii(ByteSink time) throws IOException {
    json.writeRawUTF8String(time.array(), 0, time.size());
  }

  private Value timestamp(int precision, boolean zoned) {
    return (row, i) -> ascii(times.timestamp(row.getTimestamp(i, precision), zoned));
  }

  private Value struct(RowType type) {
    var nested = new Fields(type, IntStream.range(0, type.getFieldCount()).toArray());
    return (row, i) -> nested.write(row.getRow(i, type.getFieldCount()));
  }

  private Value array(ArrayType type) {
    Value element = value(type.getElementType());
    var elements = new ElementRow();
    return (row, position) -> {
      elements.of(row.getArray(position));
      json.writeStartArray();
      for (int i = 0; i < elements.getArity(); i++) {
        nullable(element, elements, i);
      }
      json.writeEndArray();
    };
  }

  private Value map(MapType type) {
    ArrayData.ElementGetter key = ArrayData.createElementGetter(type.getKeyType());
    Value value = value(type.getValueType());
    var values = new ElementRow();
    return (row, position) -> {
      MapData map = row.getMap(position);
      ArrayData keys = map.keyArray();
      values.of(map.valueArray());
      json.writeStartObject();
      for (int i = 0; i < keys.size(); i++) {
        Object name = key.getElementOrNull(keys, i);
        if (name == null) {
          throw new PipelineException("a map has a null key, which JSON cannot hold.");
        }
        // Spark names an entry by the key's internal form: days for a date, micros for a timestamp.
        json.writeFieldName(
            name instanceof TimestampData time
                ? Long.toString(time.getMillisecond() * 1000 + time.getNanoOfMillisecond() / 1000)
                : name.toString());
        nullable(value, values, i);
      }
      json.writeEndObject();
    };
  }

  private void nullable(Value value, RowData row, int position) throws IOException {
    if (row.isNullAt(position)) {
      json.writeNull();
    } else {
      value.write(row, position);
    }
  }
}
