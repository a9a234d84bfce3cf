package dev.flinkpipelines.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Writes rows as Spark's {@code to_json} does in UTC, but with microseconds, plain decimals and ISO
 * times inside variants too. It goes straight from the row to one reused buffer, with no tree and
 * no strings in between.
 */
public final class JsonWriter {
  private final ByteSink out;
  private final Consumer<Object> writer;

  private JsonWriter(Function<JsonSink.Output, Consumer<Object>> writer) throws IOException {
    JsonSink.Output output = JsonSink.Output.create();
    this.out = output.bytes();
    this.writer = writer.apply(output);
  }

  /** Prepares to write the columns at the given positions. */
  public JsonWriter(RowType type, int[] positions) throws IOException {
    this(output -> JsonSink.structs(output, new ValueAccessor(type, ""), positions));
  }

  /** Prepares to write whole elements, without some columns. A document is written as itself. */
  public static JsonWriter ofElements(TypeInformation<?> elements, IntPredicate isLeftOut)
      throws IOException {
    LogicalType type = ColumnTypes.of(elements);
    if (type instanceof RowType row) {
      return new JsonWriter(
          row, IntStream.range(0, row.getFieldCount()).filter(isLeftOut.negate()).toArray());
    }
    var single = new ValueAccessor(type, "value");
    return new JsonWriter(output -> {
      if (type.is(LogicalTypeRoot.VARIANT)) {
        var document = new JsonSink(output, single, new byte[0], true);
        return element -> single.copy(element, document);
      }
      var field = new JsonSink(output, single, ",\"value\":".getBytes(UTF_8), false);
      return element -> {
        single.copy(isLeftOut.test(0) ? null : element, field);
        output.json().enclose(0, '{', '}');
      };
    });
  }

  /** Returns what spells a row's single value that needs no escapes, without quotes. */
  public static BiFunction<RowData, Integer, byte[]> bareValues(LogicalType type)
      throws IOException {
    JsonSink.Output output = JsonSink.Output.create();
    ByteSink out = output.bytes();
    var column = new ValueAccessor(type, "");
    var sink = new JsonSink(output, column, new byte[0], true);
    return (row, position) -> {
      out.clear();
      column.copy(row, position, sink);
      int quotes = out.array()[0] == '"' ? 1 : 0;
      return Arrays.copyOfRange(out.array(), quotes, out.size() - quotes);
    };
  }

  /** Reports the map keys that have no form as text. */
  public static void check(LogicalType type, String path, Consumer<String> problems) {
    if (type instanceof RowType row) {
      row.getFields()
          .forEach(
              field -> check(field.getType(), ColumnTypes.child(path, field.getName()), problems));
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

  /** Returns the JSON of an element, or of a struct in any form that {@link RowAccessor} reads. */
  public byte[] object(Object value) {
    out.clear();
    writer.accept(value);
    return out.toByteArray();
  }
}
