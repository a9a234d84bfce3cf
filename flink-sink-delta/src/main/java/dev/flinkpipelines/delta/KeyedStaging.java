package dev.flinkpipelines.delta;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.log.DataFile;
import dev.flinkpipelines.delta.rewrite.Keys;
import dev.flinkpipelines.delta.write.DataFileWriter;
import dev.flinkpipelines.row.RowMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each key's winning change in memory until the checkpoint, so that a hot key is written
 * once. When memory runs out it writes what it has; the commit sorts out the keys that then come
 * again.
 */
final class KeyedStaging<T> implements DeltaWriter.Staging<T> {
  private static final int ENTRY_BYTES = 160;

  private final Keys keys;
  private final KeyReader keyReader;
  private final RowMapper<T> mapper;
  private final TypeSerializer<T> serializer;
  private final long maxBytes;
  private final DataFileWriter rows;
  private final DataFileWriter deletes;
  private final int[] keyPositions;
  private final Map<Object, Held> held = new LinkedHashMap<>();
  private final DataOutputSerializer scratch = new DataOutputSerializer(256);
  private List<DataFile> files = new ArrayList<>();
  private long bytes;

  @SuppressWarnings("ArrayRecordComponent")
  private record Held(byte[] element, @Nullable Object sequence) {}

  KeyedStaging(PreparedTable table, RowMapper<T> mapper, TypeSerializer<T> serializer) {
    this.keys = requireNonNull(table.keys());
    this.keyReader = new KeyReader(keys, table.columns());
    this.mapper = mapper;
    this.serializer = serializer;
    this.maxBytes = table.limits().memoryBytes() / 2;
    this.rows = table.openFiles();
    this.keyPositions = keys.columns().stream().mapToInt(table.columns()::getFieldIndex).toArray();
    var keyType =
        new RowType(
            Arrays.stream(keyPositions).mapToObj(table.columns().getFields()::get).toList());
    this.deletes =
        new DataFileWriter(
            table.path() + "/" + Keys.DELETES.replace("/", ""),
            table.store(),
            keys.deletesLayout(table.layout()),
            keyType,
            table.limits());
  }

  @Override
  public void write(T element) throws IOException {
    RowData row = mapper.toRow(element);
    if (keys.sequenceBy() != null && row.getRowKind() == RowKind.UPDATE_BEFORE) {
      // Its UPDATE_AFTER competes by its own sequence value.
      return;
    }
    GenericRowData values = keyReader.read(row);
    Object key = Keys.of(values, keyPositions.length);
    Object sequence = keys.sequenceBy() == null ? null : values.getField(keyPositions.length);
    Held earlier = held.get(key);
    if (earlier == null || Keys.compare(earlier.sequence(), sequence) <= 0) {
      scratch.clear();
      serializer.serialize(element, scratch);
      held.put(key, new Held(scratch.getCopyOfBuffer(), sequence));
      bytes += scratch.length() - (earlier == null ? -ENTRY_BYTES : earlier.element().length);
      if (bytes > maxBytes) {
        writeHeld();
      }
    }
  }

  private void writeHeld() throws IOException {
    var in = new DataInputDeserializer();
    ProjectedRowData key = ProjectedRowData.from(keyPositions);
    for (Held change : held.values()) {
      in.setBuffer(change.element());
      RowData row = mapper.toRow(serializer.deserialize(in));
      if (RowMapper.isRetraction(row)) {
        deletes.write(key.replaceRow(row));
      } else {
        rows.write(row);
      }
    }
    held.clear();
    bytes = 0;
    files.addAll(rows.flush());
    deletes.flush().forEach(file -> files.add(file.under(Keys.DELETES)));
  }

  @Override
  public List<DataFile> flush() throws IOException {
    writeHeld();
    List<DataFile> flushed = files;
    files = new ArrayList<>();
    return flushed;
  }

  @Override
  public void close() {
    rows.close();
    deletes.close();
  }
}
