package dev.flinkpipelines.delta.internal.sink;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.sink.rewrite.KeyIndex;
import dev.flinkpipelines.delta.internal.sink.rewrite.Keys;
import dev.flinkpipelines.delta.internal.sink.rewrite.StoredKey;
import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.schema.RowRules;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.row.RowMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each key's winning change in memory until the checkpoint, so that a hot key is written
 * once. When memory runs out it writes what it has; the commit sorts out the keys that then come
 * again.
 */
final class KeyedStaging<T> implements DeltaWriter.Staging<T> {
  private static final int ENTRY_BYTES = 280;

  private final StoredKey key;
  private final Function<RowData, GenericRowData> keyReader;
  private final RowMapper<T> mapper;
  private final TypeSerializer<T> serializer;
  private final StagingMemory memory;
  private final DataFileWriter rows;
  private final DataFileWriter deletes;
  private final DataFileWriter retractions;
  private final Map<Object, Held> held = new LinkedHashMap<>();
  private final DataOutputSerializer scratch = new DataOutputSerializer(256);
  private final KeyIndex index;
  private final RowLocator<T> locator;
  private final RowRules rules;
  private List<DataFile> files = new ArrayList<>();

  /** Null if any rows since the last flush were written without a lookup. */
  private @Nullable List<String> lookups = new ArrayList<>();

  /**
   * A key's winning change.
   *
   * @param deleted whether this or an earlier change deleted the key, which ends its old values
   */
  @SuppressWarnings("ArrayRecordComponent")
  private record Held(byte[] element, GenericRowData key, byte[] sequence, boolean deleted) {}

  KeyedStaging(
      PreparedTable table,
      RowLocator<T> locator,
      RowMapper<T> mapper,
      TypeSerializer<T> serializer,
      KeyIndex index) {
    this.index = index;
    this.locator = locator;
    this.rules = table.rules();
    this.key = new StoredKey(requireNonNull(table.keys()), table.layout());
    this.keyReader = key.reader(table.columns());
    this.mapper = mapper;
    this.serializer = serializer;

    this.rows = table.openFiles();
    this.deletes = table.openKeyFiles(Keys.DELETES);
    this.retractions = table.openKeyFiles(Keys.RETRACTIONS);
    this.memory = new StagingMemory(table);
  }

  @Override
  public void write(T element) throws IOException {
    RowData row = mapper.toRow(element);
    GenericRowData values = keyReader.apply(row);
    Object identity = key.of(values);
    byte[] sequence = key.sequenceBytes(values);
    Held earlier = held.get(identity);
    if (earlier == null || Arrays.compareUnsigned(earlier.sequence(), sequence) <= 0) {
      scratch.clear();
      serializer.serialize(element, scratch);
      boolean deleted =
          row.getRowKind() == RowKind.DELETE || (earlier != null && earlier.deleted());
      held.put(identity, new Held(scratch.getCopyOfBuffer(), values, sequence, deleted));
      if (memory.add(
          scratch.length() - (earlier == null ? -ENTRY_BYTES : earlier.element().length))) {
        writeHeld();
      }
    }
  }

  private void write(RowData row, boolean wasDeleted) throws IOException {
    if (wasDeleted) {
      deletes.write(row);
    }
    if (!RowMapper.isRetraction(row)) {
      rows.write(rules.apply(row));
    } else if (!wasDeleted) {
      retractions.write(row);
    }
  }

  private void writeHeld() throws IOException {
    var in = new DataInputDeserializer();
    for (Held change : held.values()) {
      in.setBuffer(change.element());
      T element = serializer.deserialize(in);
      try {
        write(mapper.toRow(element), change.deleted());
      } catch (PipelineException e) {
        throw locator.locateHeld(e, element);
      }
    }
    if (!held.isEmpty() && lookups != null) {
      Optional<String> lookup = index.lookUp(held.values().stream().map(Held::key).toList());
      if (lookup.isPresent()) {
        lookups.add(lookup.get());
      } else {
        lookups = null;
      }
    }
    held.clear();
    memory.clear();
    // A key that was deleted and is back must be listed in that order.
    deletes.flush().forEach(file -> files.add(file.under(Keys.DELETES)));
    retractions.flush().forEach(file -> files.add(file.under(Keys.RETRACTIONS)));
    files.addAll(rows.flush());
  }

  @Override
  public List<DataFile> flush() throws IOException {
    writeHeld();
    List<DataFile> flushed = files;
    files = new ArrayList<>();
    index.flushed();
    return flushed;
  }

  @Override
  public List<String> takeLookups() {
    List<String> taken = Objects.requireNonNullElse(lookups, List.of());
    lookups = new ArrayList<>();
    return taken;
  }

  @Override
  public void close() {
    index.close();
    memory.close();
    rows.close();
    deletes.close();
    retractions.close();
  }
}
