package dev.flinkpipelines.delta.internal.sink;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.sink.rewrite.Keys;
import dev.flinkpipelines.delta.internal.sink.rewrite.StoredKey;
import dev.flinkpipelines.delta.internal.table.Failures;
import dev.flinkpipelines.delta.internal.table.log.Ownership;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.log.TableProperties;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.internal.commit.EpochFormat;
import dev.flinkpipelines.internal.commit.WriteProtocol;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.KeyReader;
import dev.flinkpipelines.spi.RowCheck;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/** Format {@code delta}: appends to a Delta table, exactly once. Found by {@link ServiceLoader}. */
public final class DeltaFormat implements EpochFormat {
  private static final long serialVersionUID = 1L;
  private static final Duration TABLE_POLL = Duration.ofMillis(50);

  @Override
  public String name() {
    return "delta";
  }

  @Override
  public List<ConfigOption<?>> options() {
    return DeltaOptions.ALL;
  }

  @Override
  public boolean borrowsRows() {
    return true;
  }

  @Override
  public void checkOptions(SinkOptions options, Consumer<String> problems) {
    DeltaOptions.check(options, problems);
  }

  @Override
  public void checkFlow(FlowContext<?> flow, Consumer<String> problems) {
    RowType columns = flow.rowMapper().type();
    DeltaTypes.check(columns, "", problems);
    if ("none"
        .equals(
            TableProperties.canonical(flow.options().under(DeltaOptions.TABLE_PROPERTIES), _ -> {})
                .get(TableProperties.COLUMN_MAPPING))) {
      DeltaTypes.needingMapping(columns, "")
          .ifPresent(column ->
              problems.accept(
                  "column '%s' has a character in its name that needs column mapping. Rename it, or remove the option '%s'."
                      .formatted(column, TableProperties.COLUMN_MAPPING)));
    }
    for (ConfigOption<String> option :
        List.of(DeltaOptions.PARTITION_BY, DeltaOptions.CLUSTER_BY, DeltaOptions.KEYS)) {
      for (int position : KeyColumns.find(columns, flow.options(), option, problems)) {
        if (columns.getTypeAt(position).is(LogicalTypeRoot.VARIANT)) {
          problems.accept(
              "column '%1$s' is VARIANT, which a table cannot compare. In the option '%2$s' name a field inside it, as in '%1$s.id'."
                  .formatted(columns.getFieldNames().get(position), option.key()));
        }
      }
    }
    int[] sequence = KeyColumns.find(columns, flow.options(), DeltaOptions.SEQUENCE_BY, problems);
    if (sequence.length > 1
        || (sequence.length == 1
            && columns
                .getTypeAt(sequence[0])
                .isAnyOf(LogicalTypeRoot.VARBINARY, LogicalTypeRoot.VARIANT))) {
      problems.accept(
          "the option 'sequenceBy' takes one column: a number, string, date or timestamp.");
    }
  }

  @Override
  public Optional<String> refusesUpdates(FlowContext<?> flow) {

    return flow.options().has(DeltaOptions.KEYS)
        ? Optional.empty()
        : Optional.of(
            "a Delta table takes updates only with the option 'keys', or a PRIMARY KEY in SQL.");
  }

  @Override
  public Optional<String> sequenceColumn(FlowContext<?> flow) {
    RowType columns = flow.rowMapper().type();
    return Arrays.stream(KeyColumns.find(columns, flow.options(), DeltaOptions.SEQUENCE_BY))
        .mapToObj(columns.getFieldNames()::get)
        .findAny();
  }

  @Override
  public List<String> namedColumns(SinkOptions options) {
    return Stream.of(DeltaOptions.KEYS, DeltaOptions.PARTITION_BY, DeltaOptions.CLUSTER_BY)
        .flatMap(option -> options.names(option).stream())
        .toList();
  }

  @Override
  public Optional<String> keyOption() {
    return Optional.of(DeltaOptions.KEYS.key());
  }

  @Override
  public <T> WriteProtocol<T, ?> protocol(FlowContext<T> flow) {
    return new DeltaProtocol<>(flow);
  }

  @Override
  public Routing routing(FlowContext<?> flow) {
    SinkOptions options = flow.options();
    if (!options.has(DeltaOptions.KEYS) && !options.get(DeltaOptions.CLUSTER_BY_PARTITION)) {
      return Routing.NONE;
    }
    return Routing.by(
        KeyColumns.find(
            flow.rowMapper().type(),
            options,
            options.has(DeltaOptions.KEYS) ? DeltaOptions.KEYS : DeltaOptions.PARTITION_BY),
        true);
  }

  /**
   * The table's types decide which keys are equal, so this waits until a writer has prepared it.
   */
  @Override
  public KeyReader openKeyReader(FlowContext<?> flow, Configuration settings) throws Exception {
    SinkOptions options = flow.resolveOptions();
    if (!options.has(DeltaOptions.KEYS)) {
      return EpochFormat.super.openKeyReader(flow, settings);
    }
    RowType columns = flow.rowMapper().type();
    Keys keys = requireNonNull(PreparedTable.keys(flow, options)).withoutSequence();
    TableClaim claim = FlowIdentity.of(flow).table();
    try (TableLog log = DeltaOptions.openLog(options, settings)) {
      while (true) {
        Optional<TableLayout> table =
            Failures.explained(() -> claim == null ? log.latest() : Ownership.ready(log, claim))
                .map(TableLayout::of)
                .filter(layout -> keys.columns().stream().allMatch(layout::hasColumn));
        if (table.isPresent()) {
          return new StoredKey(keys, table.get()).keyReader(columns);
        }
        Thread.sleep(TABLE_POLL);
      }
    }
  }

  @Override
  public <T> RowCheck<T> openRowCheck(FlowContext<T> flow, RuntimeContext task) throws IOException {
    SinkOptions options = flow.resolveOptions();
    RowMapper<T> mapper = flow.rowMapper();
    PreparedTable table;
    try (TableLog log = DeltaOptions.openLog(options, task)) {
      table = Failures.explained(() -> PreparedTable.of(log, flow, options, task));
    }
    Consumer<RowData> rowCheck = table.rowCheck();
    return element -> rowCheck.accept(mapper.toRow(element));
  }
}
