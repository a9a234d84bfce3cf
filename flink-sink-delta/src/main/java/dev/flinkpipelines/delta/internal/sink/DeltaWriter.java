package dev.flinkpipelines.delta.internal.sink;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.delta.internal.sink.rewrite.KeyIndex;
import dev.flinkpipelines.delta.internal.sink.rewrite.Keys;
import dev.flinkpipelines.delta.internal.table.Failures;
import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.schema.RowRules;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.internal.row.SomeColumns;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.api.common.functions.RuntimeContext;

/** One subtask's writer. */
final class DeltaWriter<T> implements MessageWriter<T, StagedFiles> {
  private final TableLog log;
  private final PreparedTable table;
  private final Staging<T> staging;
  private long bytesWritten;

  /** Turns elements into files. */
  interface Staging<T> extends AutoCloseable {
    void write(T element) throws IOException;

    List<DataFile> flush() throws IOException;

    /** Returns the files that say where all keys of the last flush are in the table, or none. */
    default List<String> takeLookups() {
      return List.of();
    }

    @Override
    void close();
  }

  private record Appending<T>(Function<T, Object> rows, DataFileWriter files)
      implements Staging<T> {
    @Override
    public void write(T element) throws IOException {
      files.write(rows.apply(element));
    }

    @Override
    public List<DataFile> flush() throws IOException {
      return files.flush();
    }

    @Override
    public void close() {
      files.close();
    }
  }

  DeltaWriter(FlowContext<T> flow, SinkOptions options, TableLog log, RuntimeContext task)
      throws IOException {
    RowMapper<T> mapper = flow.rowMapper();
    this.log = log;
    this.table = PreparedTable.of(log, flow, options, task);
    Keys keys = table.keys();
    var locator = new RowLocator<>(flow, task.getTaskInfo());
    if (keys == null) {
      RowRules rules = table.rules();
      staging =
          new Appending<>(
              rules.isEmpty()
                  ? SomeColumns.accessible(flow.type(), mapper)
                  : element -> rules.apply(mapper.toRow(element)),
              table.openFiles());
    } else if (keys.kind() == Keys.Kind.WHOLE_ROW) {
      staging = new CountedStaging<>(table, locator, mapper, task.createSerializer(flow.type()));
    } else {
      staging =
          new KeyedStaging<>(
              table,
              locator,
              mapper,
              task.createSerializer(flow.type()),
              new KeyIndex(log, table.path(), keys, table.layout(), task));
    }
  }

  @Override
  public void write(T row) throws IOException {
    try {
      staging.write(row);
    } catch (IOException e) {
      Failures.throwIfLasting(e);
      throw e;
    }
  }

  @Override
  public StagedFiles flush() throws IOException {
    List<DataFile> written = Failures.explained(staging::flush);
    bytesWritten += written.stream().mapToLong(DataFile::size).sum();
    return table.staged(written, staging.takeLookups());
  }

  @Override
  public long bytesWritten() {
    return bytesWritten;
  }

  @Override
  public void close() throws IOException {
    try (log) {
      staging.close();
    }
  }
}
