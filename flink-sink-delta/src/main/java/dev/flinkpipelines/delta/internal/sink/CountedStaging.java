package dev.flinkpipelines.delta.internal.sink;

import dev.flinkpipelines.delta.internal.sink.rewrite.Keys;
import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.schema.RowRules;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.change.Changes;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.row.RowMapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/**
 * Stages the changes of a materialized view that has no key. It counts how often each row was added
 * and taken back, so that one that comes and goes is not written.
 */
final class CountedStaging<T> implements DeltaWriter.Staging<T> {
  private static final int ENTRY_BYTES = 160;

  private final RowMapper<T> mapper;
  private final Changes<T> changes;
  private final RowLocator<T> locator;
  private final RowRules rules;
  private final StagingMemory memory;
  private final DataFileWriter rows;
  private final DataFileWriter retractions;
  private final Map<ByteBuffer, Long> counts = new LinkedHashMap<>();

  CountedStaging(
      PreparedTable table,
      RowLocator<T> locator,
      RowMapper<T> mapper,
      TypeSerializer<T> serializer) {
    this.mapper = mapper;
    this.locator = locator;
    this.rules = table.rules();
    this.changes = new Changes<>(serializer);
    this.rows = table.openFiles();
    this.retractions = table.openKeyFiles(Keys.DELETES);
    this.memory = new StagingMemory(table);
  }

  @Override
  public void write(T element) throws IOException {
    byte[] row = changes.rowOf(element);
    long before = counts.size();
    counts.merge(
        ByteBuffer.wrap(row),
        RowMapper.isRetraction(element) ? -1L : 1L,
        (count, more) -> count + more == 0 ? null : count + more);
    if (memory.add((counts.size() - before) * (row.length + ENTRY_BYTES))) {
      writeCounted();
    }
  }

  @SuppressWarnings("ByteBufferBackingArray") // Each buffer wraps a whole array.
  private void writeCounted() throws IOException {
    for (Map.Entry<ByteBuffer, Long> count : counts.entrySet()) {
      T element = changes.of(RowKind.INSERT, count.getKey().array());
      try {
        RowData row = mapper.toRow(element);
        for (long left = count.getValue(); left > 0; left--) {
          rows.write(rules.apply(row));
        }
        for (long left = count.getValue(); left < 0; left++) {
          retractions.write(row);
        }
      } catch (PipelineException e) {
        throw locator.locateHeld(e, element);
      }
    }
    counts.clear();
    memory.clear();
  }

  @Override
  public List<DataFile> flush() throws IOException {
    writeCounted();
    return Stream.concat(
            retractions.flush().stream().map(file -> file.under(Keys.DELETES)),
            rows.flush().stream())
        .toList();
  }

  @Override
  public void close() {
    memory.close();
    rows.close();
    retractions.close();
  }
}
