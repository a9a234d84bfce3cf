package dev.flinkpipelines.kafka.internal.producer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.internal.flink.Strings;
import dev.flinkpipelines.internal.row.JsonWriter;
import dev.flinkpipelines.internal.row.VariantJson;
import java.io.IOException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Reads a single value as the bytes of a key, a value or a header: binary as it is, and all else as
 * text.
 */
interface ColumnBytes {
  byte @Nullable [] read(RowData row, int position) throws IOException;

  static ColumnBytes of(LogicalType type) throws IOException {
    ColumnBytes present =
        switch (type.getTypeRoot()) {
          case VARCHAR -> (row, position) -> Strings.utf8(row.getString(position));
          case VARBINARY -> RowData::getBinary;
          case VARIANT ->
              (row, position) -> VariantJson.text(row.getVariant(position)).getBytes(UTF_8);
          default -> JsonWriter.bareValues(type)::apply;
        };
    return (row, position) -> row.isNullAt(position) ? null : present.read(row, position);
  }
}
