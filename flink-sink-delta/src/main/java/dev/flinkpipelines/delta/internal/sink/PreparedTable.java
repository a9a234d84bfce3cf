package dev.flinkpipelines.delta.internal.sink;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.sink.rewrite.KeptValues;
import dev.flinkpipelines.delta.internal.sink.rewrite.Keys;
import dev.flinkpipelines.delta.internal.sink.rewrite.StoredKey;
import dev.flinkpipelines.delta.internal.table.TableAddress;
import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.catalog.TableName;
import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.NewTable;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.log.TableProperties;
import dev.flinkpipelines.delta.internal.table.log.TableSetup;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.RowRules;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.schema.Unfilled;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.JobLock;
import dev.flinkpipelines.internal.flink.TaskSettings;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.SinkOptions;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/**
 * A table that exists and has all of a flow's columns.
 *
 * @param columns the flow's own
 */
record PreparedTable(
    TableStore store,
    String path,
    String id,
    TableLayout layout,
    RowType columns,
    RowRules rules,
    @Nullable Keys keys,
    DataFileWriter.Limits limits) {
  /** Creates the table or adds columns first, if need be. */
  static PreparedTable of(
      TableLog log, FlowContext<?> flow, SinkOptions options, RuntimeContext task)
      throws IOException {
    log.signedBy(FlowIdentity.of(flow).pipeline(), flow.flow());
    RowType columns = flow.rowMapper().type();
    Keys keys = keys(flow, options);
    TableClaim claim = FlowIdentity.of(flow).table();
    RowType all = claim == null ? columns : claim.columns();
    NewTable declared = declared(all, options, keys != null);
    Optional<String> name =
        options.find(TableAddress.TABLE_NAME).map(text -> TableName.parse(text).toString());
    ThrowingConsumer<ThrowingRunnable<IOException>, IOException> exclusively =
        work -> JobLock.run(task, name.orElseGet(() -> options.get(TableAddress.PATH)), work);
    if (claim != null) {
      new Takeover(log, flow, claim, declared, TaskSettings.of(task)).complete(exclusively);
    }
    Snapshot table =
        new TableSetup(log)
            .prepare(all, declared, options.get(DeltaOptions.MERGE_SCHEMA), exclusively);
    TableLayout layout = TableLayout.of(table);
    var rules = new RowRules(layout, columns);
    if (keys != null) {
      Keys.requireSupport(layout, name.orElse("delta.`" + table.getPath() + "`"));
      if (isSequenced(flow)) {
        new StoredKey(keys, layout).requireSameKinds(columns);
      }
      List<Unfilled> kept =
          Unfilled.find(
              layout,
              layout,
              rules.columns().getFieldNames(),
              Unfilled.fieldsOf(layout.schema(), columns));
      KeptValues.requireSupport(layout, kept);
      rules.requireIndependentOf(Unfilled.names(kept, layout));
    }
    return new PreparedTable(
        log.store(),
        table.getPath(),
        KernelInternals.tableId(table),
        layout,
        columns,
        rules,
        keys,
        DeltaOptions.limits(options));
  }

  private static NewTable declared(RowType columns, SinkOptions options, boolean changesRows) {
    Map<String, String> properties =
        DeltaOptions.properties(
            options,
            problem -> {
              throw new PipelineException(problem);
            });
    if (DeltaTypes.needingMapping(columns, "").isPresent()) {
      properties.putIfAbsent(TableProperties.COLUMN_MAPPING, "name");
    }
    if (changesRows) {
      properties.putIfAbsent("delta.enableDeletionVectors", "true");
    }
    return new NewTable(
        DeltaTypes.schemaOf(columns),
        named(columns, options, DeltaOptions.PARTITION_BY),
        named(columns, options, DeltaOptions.CLUSTER_BY),
        options.find(DeltaOptions.COMMENT),
        properties);
  }

  /** Returns null for a flow that only appends. */
  static @Nullable Keys keys(FlowContext<?> flow, SinkOptions options) {
    RowType columns = flow.rowMapper().type();
    boolean keepsView = FlowIdentity.of(flow).keepsView();
    if (!options.has(DeltaOptions.KEYS)) {
      return keepsView && flow.updates()
          ? new Keys(columns.getFieldNames(), null, Keys.Kind.WHOLE_ROW)
          : null;
    }
    return new Keys(
        named(columns, options, DeltaOptions.KEYS),
        named(columns, options, DeltaOptions.SEQUENCE_BY).stream().findAny().orElse(null),
        keepsView ? Keys.Kind.GROUP : isSequenced(flow) ? Keys.Kind.SEQUENCED : Keys.Kind.PRIMARY);
  }

  private static boolean isSequenced(FlowContext<?> flow) {
    return BoundFlow.of(flow).sequencing() != BoundFlow.Sequencing.NONE;
  }

  private static List<String> named(
      RowType columns, SinkOptions options, ConfigOption<String> option) {
    return Arrays.stream(KeyColumns.find(columns, options, option))
        .mapToObj(columns.getFieldNames()::get)
        .toList();
  }

  /** Returns what fails over a row exactly as the writer would, but writes nothing. */
  Consumer<RowData> rowCheck() {
    Consumer<Object> files = DataFileWriter.rowCheck(layout, rules.columns());
    Consumer<RowData> rows = row -> files.accept(rules.apply(row));
    if (keys == null || keys.kind() == Keys.Kind.WHOLE_ROW) {
      return rows;
    }
    Function<RowData, GenericRowData> key = new StoredKey(keys, layout).reader(columns);
    Consumer<RowData> deletes =
        DataFileWriter.rowCheck(keys.deletesLayout(layout), columns)::accept;
    return row -> {
      var _ = key.apply(row);
      (RowMapper.isRetraction(row) ? deletes : rows).accept(row);
    };
  }

  /** Opens files that list keys, in a folder of the table. */
  DataFileWriter openKeyFiles(String folder) {
    return new DataFileWriter(
        path + "/" + folder.replaceFirst("/$", ""),
        store,
        requireNonNull(keys).deletesLayout(layout),
        columns,
        limits);
  }

  /** Opens files for rows that have been through the {@link #rules}. */
  DataFileWriter openFiles() {
    return new DataFileWriter(path, store, layout, rules.columns(), limits);
  }

  StagedFiles staged(List<DataFile> files, List<String> lookups) {
    return new StagedFiles(
        id,
        layout,
        rules.columns().getFieldNames(),
        Unfilled.fieldsOf(layout.schema(), columns),
        keys,
        files,
        lookups);
  }
}
