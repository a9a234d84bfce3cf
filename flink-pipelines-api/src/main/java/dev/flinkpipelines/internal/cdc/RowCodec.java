package dev.flinkpipelines.internal.cdc;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.element.ColumnsInfo;
import dev.flinkpipelines.spi.KeyColumns;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.types.Row;

/**
 * Writes a target's rows as bytes that name their columns, so that state outlives the adding and
 * dropping of some. Version 1 is the hash of the columns' text, and then Flink's form of the row.
 */
final class RowCodec {
  private final RowType columns;
  private final int id;
  private final Map<Integer, Form> forms = new HashMap<>();
  private final DataOutputSerializer out = new DataOutputSerializer(256);
  private final DataInputDeserializer in = new DataInputDeserializer();

  /** One set of columns, with the position in it of each present one, or -1. */
  private record Form(String text, TypeSerializer<Row> serializer, List<Integer> positions) {}

  private final RuntimeContext task;

  RowCodec(RowType columns, RuntimeContext task) {
    this.columns = columns;
    this.task = task;
    this.id = columns.asSerializableString().hashCode();
    learn(columns.asSerializableString());
  }

  /** Makes the rows of earlier columns readable. */
  void learn(String text) {
    var earlier = (RowType) LogicalTypeParser.parse(text, task.getUserCodeClassLoader());
    List<Integer> positions = new ArrayList<>();
    for (RowType.RowField column : columns.getFields()) {
      int position = KeyColumns.indexOf(earlier, column.getName());
      if (position >= 0
          && !earlier
              .getTypeAt(position)
              .asSerializableString()
              .equals(column.getType().asSerializableString())) {
        throw new PipelineException(
            "column '%s' is now %s, but its CDC state holds %s. Undo the change, or start anew with fullRefresh(...)."
                .formatted(column.getName(), column.getType(), earlier.getTypeAt(position)));
      }
      positions.add(position);
    }
    forms.putIfAbsent(
        text.hashCode(),
        new Form(text, task.createSerializer(new ColumnsInfo(earlier)), positions));
  }

  /** Returns the texts that {@link #learn} must be given after a restore. */
  List<String> known() {
    return forms.values().stream().map(Form::text).toList();
  }

  byte[] encode(Row row) throws IOException {
    out.clear();
    out.writeInt(id);
    requireNonNull(forms.get(id)).serializer().serialize(row, out);
    return out.getCopyOfBuffer();
  }

  Row decode(byte[] bytes) throws IOException {
    in.setBuffer(bytes);
    int written = in.readInt();
    Form form = requireNonNull(forms.get(written));
    Row row = form.serializer().deserialize(in);
    return written == id
        ? row
        : Row.of(
            form.positions().stream()
                .map(position -> position < 0 ? null : row.getField(position))
                .toArray());
  }
}
