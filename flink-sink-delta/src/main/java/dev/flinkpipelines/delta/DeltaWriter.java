package dev.flinkpipelines.delta;

import dev.flinkpipelines.runtime.JobLock;
import org.apache.flink.api.common.functions.RuntimeContext;
import dev.flinkpipelines.delta.catalog.TableName;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.delta.log.DataFile;
import dev.flinkpipelines.delta.log.KernelInternals;
import dev.flinkpipelines.delta.log.NewTable;
import dev.flinkpipelines.delta.log.TableLog;
import dev.flinkpipelines.delta.schema.DeltaTypes;
import dev.flinkpipelines.delta.schema.TableLayout;
import dev.flinkpipelines.delta.write.DataFileWriter;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.SinkOptions;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.types.logical.RowType;

/**
 * One subtask's writer. It creates the table or adds columns first, so that it knows the layout.
 */
final class DeltaWriter<T> implements MessageWriter<T, StagedFiles> {
  private final RowMapper<T> mapper;
  private final TableLog log;
  private final String tableId;
  private final TableLayout layout;
  private final DataFileWriter files;
  private long bytesWritten;

  DeltaWriter(RowMapper<T> mapper, SinkOptions options, TableLog log, RuntimeContext task) throws IOException {
    this.mapper = mapper;
    this.log = log;
    RowType columns = mapper.type();
    List<String> partitionBy =
        Arrays.stream(KeyColumns.find(columns, options, DeltaOptions.PARTITION_BY))
            .mapToObj(columns.getFieldNames()::get)
            .toList();
    Snapshot table =
        log.prepare(
            columns,
            new NewTable(
                DeltaTypes.schemaOf(columns),
                partitionBy,
                options.under(DeltaOptions.TABLE_PROPERTIES)),
            options.get(DeltaOptions.MERGE_SCHEMA),
        create -> JobLock.run(task, options.find(DeltaOptions.TABLE_NAME).map(name -> TableName.parse(name).toString()).orElseGet(() -> options.get(DeltaOptions.PATH)), create));
    tableId = KernelInternals.tableId(table);
    layout = KernelInternals.layout(table);
    files =
        new DataFileWriter(
            table.getPath(), log.store(), layout, columns, DeltaOptions.limits(options));
  }

  @Override
  public void write(T row) throws IOException {
    try {
      files.write(mapper.toRow(row));
    } catch (IOException e) {
      Failures.throwIfLasting(e);
      throw e;
    }
  }

  @Override
  public StagedFiles flush() throws IOException {
    List<DataFile> written = Failures.explained(files::flush);
    bytesWritten += written.stream().mapToLong(DataFile::size).sum();
    return new StagedFiles(tableId, layout, mapper.type().getFieldNames(), written);
  }

  @Override
  public long bytesWritten() {
    return bytesWritten;
  }

  @Override
  public void close() throws IOException {
    try (log) {
      files.close();
    }
  }
}
