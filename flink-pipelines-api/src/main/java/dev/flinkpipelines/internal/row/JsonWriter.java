package dev.flinkpipelines.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.HeapRows;
import dev.flinkpipelines.row.RowMapper;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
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
 * straight from the row to one reused buffer, with no tree and no strings in between.
 */
public final class JsonWriter {
  private static final byte[] TRUE = "true".getBytes(UTF_8);
  private static final byte[] FALSE = "false".getBytes(UTF_8);
  private static final byte[] NULL = "null".getBytes(UTF_8);

  /** Writes a value that is not null. */
  private interface Value {
    void write(RowData row, int position) throws IOException;
  }

  private final ByteSink out = new ByteSink();
  private final JsonText json = new JsonText(out);
  private final IsoTimes times = new IsoTimes(out);
  private final VariantJson variants = new VariantJson(out, json, times);
  private final Fields fields;
  private final boolean isDocument;

  /** Prepares to write the columns at the given positions. */
  public JsonWriter(RowType type, int[] positions) throws IOException {
    this(type, positions, false);
  }

  private JsonWriter(RowType type, int[] positions, boolean isDocument) throws IOException {
    this.fields = new Fields(type, positions);
    this.isDocument = isDocument;
  }

  /**
   * Prepares to write the rows of whole elements, without some columns. A document is written as
   * itself.
   */
  public static JsonWriter ofElements(TypeInformation<?> elements, IntPredicate isLeftOut)
      throws IOException {
    RowType type = RowMapper.of(elements).type();
    boolean isDocument = ColumnTypes.of(elements).is(LogicalTypeRoot.VARIANT);
    return new JsonWriter(
        type,
        IntStream.range(0, type.getFieldCount())
            .filter(i -> isDocument || !isLeftOut.test(i))
            .toArray(),
        isDocument);
  }

  /** Reports the map keys that have no form as text. */
  public static void check(LogicalType type, String path, Consumer<String> problems) {
    if (type instanceof RowType row) {
      row.getFields()
          .forEach(field ->
              check(
                  field.getType(),
                  path.isEmpty() ? field.getName() : path + "." + field.getName(),
                  problems));
    } else if (type instanceof MapType map
        && (!map.getKeyType().getChildren().isEmpty()
            || map.getKeyType().isAnyOf(LogicalTypeRoot.VARBINARY, LogicalTypeRoot.VARIANT))) {
      problems.accept(
          "column '%s' is a map with keys of type %s, which JSON cannot hold."
              .formatted(path, map.getKeyType()));
    } else {
      type.getChildren().forEach(child -> check(child, path, problems));
    }
  }

  public byte[] object(RowData row) throws IOException {
    out.clear();
    if (isDocument) {
      variants.write(row.getVariant(0));
    } else {
      fields.write(row);
    }
    return out.toByteArray();
  }

  /** Returns one value of the first column's type, without quotes. It must need no escapes. */
  public byte[] bareValue(RowData row, int position) throws IOException {
    out.clear();
    fields.values[0].write(row, position);
    int quotes = out.array()[0] == '"' ? 1 : 0;
    return Arrays.copyOfRange(out.array(), quotes, out.size() - quotes);
  }

  private final class Fields {
    final int[] positions;
    final byte[][] names;
    final Value[] values;

    Fields(RowType type, int[] positions) throws IOException {
      this.positions = positions;
      this.names = new byte[positions.length][];
      this.values = new Value[positions.length];
      for (int i = 0; i < positions.length; i++) {
        out.clear();
        out.write(',');
        json.string(type.getFields().get(positions[i]).getName());
        out.write(':');
        names[i] = out.toByteArray();
        values[i] = value(type.getTypeAt(positions[i]));
      }
    }

    void write(RowData row) throws IOException {
      int start = out.size();
      byte[] array = HeapRows.arrayOf(row);
      int offset = HeapRows.startOf(row);
      for (int i = 0; i < positions.length; i++) {
        boolean isNull =
            array == null
                ? row.isNullAt(positions[i])
                : HeapRows.isNull(array, offset, positions[i]);
        if (!isNull) {
          out.write(names[i]);
          values[i].write(row, positions[i]);
        }
      }
      json.enclose(start, '{', '}');
    }
  }

  private Value value(LogicalType type) throws IOException {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> (row, i) -> out.write(row.getBoolean(i) ? TRUE : FALSE);
      case TINYINT -> (row, i) -> json.number(row.getByte(i));
      case SMALLINT -> (row, i) -> json.number(row.getShort(i));
      case INTEGER -> (row, i) -> json.number(row.getInt(i));
      case BIGINT -> (row, i) -> json.number(row.getLong(i));
      case FLOAT -> (row, i) -> json.number(row.getFloat(i));
      case DOUBLE -> (row, i) -> json.number(row.getDouble(i));
      case DECIMAL -> decimal((DecimalType) type);
      case VARCHAR -> json::string;
      case VARBINARY -> (row, i) -> json.binary(row.getBinary(i));
      case DATE -> quoted((row, i) -> times.date(row.getInt(i)));
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          timestamp(
              LogicalTypeChecks.getPrecision(type),
              type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE));
      case VARIANT -> (row, i) -> variants.write(row.getVariant(i));
      case ARRAY -> array((ArrayType) type);
      case MAP -> map((MapType) type);
      case ROW -> struct((RowType) type);
      default -> throw new IllegalArgumentException("Not a column type: " + type);
    };
  }

  private Value decimal(DecimalType type) {
    return (row, i) -> json.number(row.getDecimal(i, type.getPrecision(), type.getScale()));
  }

  private Value quoted(Value text) {
    return (row, position) -> {
      out.write('"');
      text.write(row, position);
      out.write('"');
    };
  }

  private Value timestamp(int precision, boolean zoned) {
    return quoted((row, i) -> times.timestamp(row.getTimestamp(i, precision), zoned));
  }

  private Value struct(RowType type) throws IOException {
    var nested = new Fields(type, IntStream.range(0, type.getFieldCount()).toArray());
    return (row, i) -> nested.write(row.getRow(i, nested.positions.length));
  }

  private Value array(ArrayType type) throws IOException {
    Value element = value(type.getElementType());
    var elements = new ElementRow();
    return (row, position) -> {
      elements.of(row.getArray(position));
      int start = out.size();
      for (int i = 0; i < elements.getArity(); i++) {
        out.write(',');
        nullable(element, elements, i);
      }
      json.enclose(start, '[', ']');
    };
  }

  private Value map(MapType type) throws IOException {
    Value key = key(type.getKeyType());
    Value value = value(type.getValueType());
    var keys = new ElementRow();
    var values = new ElementRow();
    return (row, position) -> {
      MapData map = row.getMap(position);
      keys.of(map.keyArray());
      values.of(map.valueArray());
      int start = out.size();
      for (int i = 0; i < keys.getArity(); i++) {
        if (keys.isNullAt(i)) {
          throw new PipelineException("a map has a null key, which JSON cannot hold.");
        }
        out.write(',');
        key.write(keys, i);
        out.write(':');
        nullable(value, values, i);
      }
      json.enclose(start, '{', '}');
    };
  }

  /** Spark names an entry by the key's internal form: days for a date, micros for a timestamp. */
  private Value key(LogicalType type) {
    if (type.is(LogicalTypeRoot.VARCHAR)) {
      return json::string;
    }
    return (keys, position) -> {
      Object key = requireNonNull(RowData.createFieldGetter(type, position).getFieldOrNull(keys));
      json.string(
          key instanceof TimestampData time
              ? Long.toString(time.getMillisecond() * 1000 + time.getNanoOfMillisecond() / 1000)
              : key.toString());
    };
  }

  private void nullable(Value value, RowData row, int position) throws IOException {
    if (row.isNullAt(position)) {
      out.write(NULL);
    } else {
      value.write(row, position);
    }
  }
}
