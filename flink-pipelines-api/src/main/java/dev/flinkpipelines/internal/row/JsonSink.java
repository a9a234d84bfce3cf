package dev.flinkpipelines.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.failure.PipelineException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.variant.Variant;
import org.jspecify.annotations.Nullable;

/** Spells the values of one column, each behind the same prefix. */
final class JsonSink extends ValueSink {
  private static final byte[] TRUE = "true".getBytes(UTF_8);
  private static final byte[] FALSE = "false".getBytes(UTF_8);
  private static final byte[] NULL = "null".getBytes(UTF_8);

  /** The buffer that all sinks of a writer share, and what spells into it. */
  record Output(ByteSink bytes, JsonText json, IsoTimes times, VariantJson variants) {
    static Output create() throws IOException {
      var bytes = new ByteSink();
      var json = new JsonText(bytes);
      var times = new IsoTimes(bytes);
      return new Output(bytes, json, times, new VariantJson(bytes, json, times));
    }
  }

  private final ByteSink out;
  private final JsonText json;
  private final IsoTimes times;
  private final LogicalTypeRoot type;
  private final byte[] prefix;
  private final boolean writesNull;
  private final Consumer<Object> objects;

  JsonSink(Output output, ValueAccessor column, byte[] prefix, boolean writesNull) {
    this.out = output.bytes();
    this.json = output.json();
    this.times = output.times();
    this.type = column.type().getTypeRoot();
    this.prefix = prefix;
    this.writesNull = writesNull;
    this.objects =
        switch (column.type()) {
          case RowType row ->
              structs(output, column, IntStream.range(0, row.getFieldCount()).toArray());
          case ArrayType _ -> arrays(output, column);
          case MapType _ -> maps(output, column);
          default -> variant -> output.variants().write((Variant) variant);
        };
  }

  /**
   * Returns what writes the fields at some positions as an object, and leaves out those that are
   * null.
   */
  static Consumer<Object> structs(Output output, ValueAccessor struct, int[] positions) {
    ByteSink out = output.bytes();
    var accessor = new RowAccessor(struct, positions);
    List<String> names = ((RowType) struct.type()).getFieldNames();
    List<ValueAccessor> columns = accessor.columns();
    var fields = new ValueSink[positions.length];
    for (int i = 0; i < fields.length; i++) {
      out.clear();
      out.write(',');
      output.json().string(names.get(positions[i]));
      out.write(':');
      fields[i] = new JsonSink(output, columns.get(i), out.toByteArray(), false);
    }
    return value -> {
      int start = out.size();
      accessor.copy(value, fields);
      output.json().enclose(start, '{', '}');
    };
  }

  private static Consumer<Object> arrays(Output output, ValueAccessor column) {
    Elements elements = Elements.valuesOf(column);
    var element = new JsonSink(output, elements.element(), new byte[] {','}, true);
    return array -> {
      int start = output.bytes().size();
      for (int i = 0, size = elements.open(array); i < size; i++) {
        elements.copy(i, element);
      }
      output.json().enclose(start, '[', ']');
    };
  }

  private static Consumer<Object> maps(Output output, ValueAccessor column) {
    Elements keys = Elements.keysOf(column);
    Elements values = Elements.valuesOf(column);
    var key = new Boxer(keys.element());
    var value = new JsonSink(output, values.element(), new byte[] {':'}, true);
    return map -> {
      int start = output.bytes().size();
      keys.open(map);
      for (int i = 0, size = values.open(map); i < size; i++) {
        keys.copy(i, key);
        output.bytes().write(',');
        output.json().string(nameOf(key.take()));
        values.copy(i, value);
      }
      output.json().enclose(start, '{', '}');
    };
  }

  /** Spark names an entry by the key's internal form: days for a date, micros for a timestamp. */
  private static String nameOf(@Nullable Object key) {
    if (key == null) {
      throw new PipelineException("a map has a null key, which JSON cannot hold.");
    }
    return key instanceof TimestampData time
        ? Long.toString(Timestamps.micros(time))
        : key.toString();
  }

  @Override
  public void putNull() {
    if (writesNull) {
      out.write(prefix);
      out.write(NULL);
    }
  }

  @Override
  public void putBits(long bits) {
    out.write(prefix);
    switch (type) {
      case BOOLEAN -> out.write(bits != 0 ? TRUE : FALSE);
      case FLOAT -> json.number(Float.intBitsToFloat((int) bits));
      case DOUBLE -> json.number(Double.longBitsToDouble(bits));
      case DATE -> {
        out.write('"');
        times.date(bits);
        out.write('"');
      }
      default -> json.number(bits);
    }
  }

  @Override
  public void putText(String text) {
    out.write(prefix);
    json.string(text);
  }

  @Override
  public void putBytes(byte[] bytes, int from, int count) {
    out.write(prefix);
    if (type == LogicalTypeRoot.VARCHAR) {
      json.string(bytes, from, count);
    } else {
      json.binary(Arrays.copyOfRange(bytes, from, from + count));
    }
  }

  @Override
  public void putObject(Object value) {
    out.write(prefix);
    switch (type) {
      case DECIMAL -> json.number((DecimalData) value);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
        out.write('"');
        times.timestamp(
            (TimestampData) value, type == LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
        out.write('"');
      }
      default -> objects.accept(value);
    }
  }
}
