package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.adapter.Redefinition;
import dev.flinkpipelines.delta.internal.table.schema.RowRules;
import dev.flinkpipelines.delta.internal.table.schema.SchemaMatch;
import dev.flinkpipelines.delta.internal.table.schema.SchemaMerge;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.wording.Names;
import io.delta.kernel.Snapshot;
import io.delta.kernel.engine.Engine;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.flink.util.function.ThrowingRunnable;

/** Gives a table the columns and properties that a flow declares. */
public final class TableSetup {
  private final TableLog log;

  public TableSetup(TableLog log) {
    this.log = log;
  }

  /**
   * Returns the latest version of a table that has all the flow's columns, making it so if allowed.
   */
  public Snapshot prepare(
      RowType columns,
      NewTable ifAbsent,
      boolean mayAddColumns,
      ThrowingConsumer<ThrowingRunnable<IOException>, IOException> exclusively)
      throws IOException {
    for (int attempt = 0; attempt < 100; attempt++) {
      Optional<Snapshot> found = log.latest();
      if (found.isEmpty()) {
        // Unity Catalog's open-source server registers a table twice if two ask at once.
        exclusively.accept(() -> {
          if (log.latest().isEmpty()) {
            log.create(ifAbsent);
          }
        });
        continue;
      }
      TableLayout layout = TableLog.requireWritable(found.get());
      List<String> wanted = ifAbsent.partitionColumns();
      if (!wanted.isEmpty()
          && !wanted.toString().equalsIgnoreCase(layout.partitionColumns().toString())) {
        throw new PipelineException(
            "the option 'partitionBy' names %s, but the table is partitioned by %s."
                .formatted(wanted, layout.partitionColumns()));
      }
      SchemaMerge merge = SchemaMerge.of(layout.schema(), columns);
      if (merge.added().isEmpty()) {
        return found.get();
      } else if (!mayAddColumns) {
        String first = merge.added().keySet().iterator().next();
        throw new PipelineException(
            "the table has no column %s.%s To add new columns, set the option 'mergeSchema' to true."
                .formatted(
                    Names.quoted(merge.added().keySet()),
                    Names.nearest(first, layout.schema().fieldNames())
                        .map(name -> " Did you mean '" + name + "'?")
                        .orElse("")));
      }
      // A flow that cannot write its other columns must leave the table as it is.
      SchemaMatch.of(layout, new RowRules(layout, columns).columns());
      addColumns(found.get(), layout, merge);
    }
    throw new IOException("Other writers kept changing the table while it was being prepared");
  }

  /** Sets a table's comment, properties and clustering, unless another writer is first. */
  public void describe(Snapshot base, NewTable declared) throws IOException {
    declared
        .properties()
        .forEach((key, value) -> {
          if (key.matches("delta\\.(columnMapping\\.mode|enableRowTracking|enableIceberg.*)")
              && !TableProperties.has(base, key, value)
              && !(value.matches("none|false") && !base.getTableProperties().containsKey(key))) {
            throw new PipelineException(
                "the table needs the property %s=%s, which its files were not written for. Rebuild it with fullRefresh(...)."
                    .formatted(key, value));
          }
        });
    Redefinition change =
        new Redefinition(base).describe(declared.comment(), declared.properties());
    if (!declared.clusteringIn(base).isEmpty()) {
      if (!base.getPartitionColumnNames().isEmpty()) {
        throw new PipelineException(
            "the table is partitioned, so it cannot be clustered. Rebuild it with"
                + " fullRefresh(...).");
      }
      change.clusterBy(declared.clusteringColumns());
    }
    log.commit(
        base,
        () -> change.build(TableLocator.ENGINE_INFO),
        log.engineFor(base, "SET TBLPROPERTIES", Map.of()),
        List.of());
  }

  /**
   * Removes all files and gives the table new columns, unless another writer is first. Its id and
   * history stay.
   */
  public void replace(Snapshot base, NewTable declared) throws IOException {
    var removal = new Change();
    TableFile.forEach(base, log.store(), removal::remove);
    log.commit(
        base,
        () ->
            new Redefinition(base)
                .describe(declared.comment(), declared.properties())
                .replace(declared.schema(), declared.partitionColumns())
                .clusterBy(declared.clusteringColumns())
                .build(TableLocator.ENGINE_INFO),
        log.engineFor(base, "REPLACE TABLE", removal.metrics()),
        removal.stage(base.getPath(), log.store(), true));
  }

  private void addColumns(Snapshot base, TableLayout layout, SchemaMerge merge) throws IOException {
    merge.added().forEach((column, type) -> NewColumns.requireAllowed(layout, column, type));
    Engine engine = log.engineFor(base, "ADD COLUMNS", Map.of());
    log.commit(
        base,
        () -> NewColumns.transaction(base, layout, merge.schema(), engine),
        engine,
        List.of());
  }
}
