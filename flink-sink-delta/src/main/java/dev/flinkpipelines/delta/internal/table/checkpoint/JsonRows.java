package dev.flinkpipelines.delta.internal.table.checkpoint;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.delta.internal.table.schema.Casts;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.Entries;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Turns JSON into Flink's internal values, which the Parquet writer takes. */
final class JsonRows {
  /** Returns null for what is absent, or is not of the type. */
  interface Converter {
    @Nullable Object convert(JsonNode value);
  }

  private JsonRows() {}

  static Converter to(LogicalType type) {
    Converter present =
        switch (type) {
          case RowType row -> struct(row);
          case ArrayType array -> {
            Converter element = to(array.getElementType());
            yield value -> array(value.valueStream().map(element::convert));
          }
          case MapType map -> {
            Converter entry = to(map.getValueType());
            yield value ->
                new Entries(
                    array(
                        value.propertyStream().map(field -> StringData.fromString(field.getKey()))),
                    array(value.valueStream().map(entry::convert)));
          }
          default -> leaf(type);
        };
    return value -> value.isMissingNode() || value.isNull() ? null : present.convert(value);
  }

  private static GenericArrayData array(Stream<? extends @Nullable Object> elements) {
    return new GenericArrayData(elements.toArray());
  }

  private static Converter struct(RowType type) {
    List<String> names = type.getFieldNames();
    List<Converter> fields = type.getChildren().stream().map(JsonRows::to).toList();
    return value -> {
      var row = new GenericRowData(names.size());
      for (int i = 0; i < names.size(); i++) {
        row.setField(i, fields.get(i).convert(value.path(names.get(i))));
      }
      return row;
    };
  }

  private static Converter leaf(LogicalType type) {
    Function<String, Object> parser = Casts.parser(type, "");
    return value -> {
      try {
        return value.isValueNode() ? parser.apply(value.asText()) : null;
      } catch (PipelineException unreadable) {
        return null;
      }
    };
  }
}
