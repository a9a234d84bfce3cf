package dev.flinkpipelines.delta;

import dev.flinkpipelines.delta.catalog.TableName;
import dev.flinkpipelines.delta.log.DataFile;
import dev.flinkpipelines.delta.log.KernelInternals;
import dev.flinkpipelines.delta.log.NewTable;
import dev.flinkpipelines.delta.log.TableLog;
import dev.flinkpipelines.delta.rewrite.Keys;
import dev.flinkpipelines.delta.schema.DeltaTypes;
import dev.flinkpipelines.delta.schema.TableLayout;
import dev.flinkpipelines.delta.storage.TableStore;
import dev.flinkpipelines.delta.write.DataFileWriter;
import dev.flinkpipelines.runtime.JobLock;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.SinkOptions;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** A table that exists and has all of a flow's columns. */
record PreparedTable(
    TableStore store,
    String path,
    String id,
    TableLayout layout,
    RowType columns,
    @Nullable Keys keys,
    DataFileWriter.Limits limits) {
  /** Creates the table or adds columns first, if need be. */
  static PreparedTable of(TableLog log, RowType columns, SinkOptions options, RuntimeContext task)
      throws IOException {
    Function<ConfigOption<String>, List<String>> named =
        option ->
            Arrays.stream(KeyColumns.find(columns, options, option))
                .mapToObj(columns.getFieldNames()::get)
                .toList();
    Keys keys =
        options.has(DeltaOptions.KEYS)
            ? new Keys(
                named.apply(DeltaOptions.KEYS),
                named.apply(DeltaOptions.SEQUENCE_BY).stream().findAny().orElse(null))
            : null;
    Map<String, String> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    properties.putAll(options.under(DeltaOptions.TABLE_PROPERTIES));
    if (keys != null) {
      properties.putIfAbsent("delta.enableDeletionVectors", "true");
    }
    Optional<String> name =
        options.find(DeltaOptions.TABLE_NAME).map(text -> TableName.parse(text).toString());
    Snapshot table =
        log.prepare(
            columns,
            new NewTable(
                DeltaTypes.schemaOf(columns), named.apply(DeltaOptions.PARTITION_BY), properties),
            options.get(DeltaOptions.MERGE_SCHEMA),
            create ->
                JobLock.run(task, name.orElseGet(() -> options.get(DeltaOptions.PATH)), create));
    TableLayout layout = KernelInternals.layout(table);
    if (keys != null) {
      Keys.requireSupport(layout, name.orElse("delta.`" + table.getPath() + "`"));
    }
    return new PreparedTable(
        log.store(),
        table.getPath(),
        KernelInternals.tableId(table),
        layout,
        columns,
        keys,
        DeltaOptions.limits(options));
  }

  DataFileWriter openFiles() {
    return new DataFileWriter(path, store, layout, columns, limits);
  }

  StagedFiles staged(List<DataFile> files) {
    return new StagedFiles(id, layout, columns.getFieldNames(), keys, files);
  }
}
