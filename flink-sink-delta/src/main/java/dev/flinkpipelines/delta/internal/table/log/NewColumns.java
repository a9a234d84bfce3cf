package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.adapter.Redefinition;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.Rule;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.Operation;
import io.delta.kernel.Snapshot;
import io.delta.kernel.Transaction;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.types.StructType;
import java.util.Map;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** Adds columns to a table. */
final class NewColumns {
  /** The types that need a table feature, by its name. */
  private static final Map<String, LogicalTypeRoot> FEATURES =
      Map.of(
          "timestampNtz",
          LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
          "variantType",
          LogicalTypeRoot.VARIANT);

  private NewColumns() {}

  /**
   * Refuses a column that would raise the table's protocol, which can lock its other readers out.
   */
  static void requireAllowed(TableLayout table, String column, LogicalType type) {
    FEATURES.forEach((feature, root) -> {
      if (LogicalTypeChecks.hasNested(type, nested -> nested.is(root))
          && table.features().stream().noneMatch(held -> held.startsWith(feature))) {
        boolean isVariant = root == LogicalTypeRoot.VARIANT;
        throw new PipelineException(
            "the new column '%s' holds %s, which would raise the table's protocol. Use %s, or run ALTER TABLE ... SET TBLPROPERTIES ('delta.feature.%s' = 'supported')."
                .formatted(
                    column,
                    isVariant ? "variants" : "timestamps without a zone",
                    isVariant ? "String" : "Instant",
                    feature));
      }
    });
    if (!table.mapsColumns()
        && DeltaTypes.needingMapping(
                RowType.of(new LogicalType[] {type}, new String[] {column}), "")
            .isPresent()) {
      throw new PipelineException(
          "the new column '"
              + column
              + "' has a name with a character that only tables with column mapping allow."
              + " Rename it, or run ALTER TABLE ... SET TBLPROPERTIES"
              + " ('delta.columnMapping.mode' = 'name').");
    }
  }

  /**
   * Kernel's own way also checks the new types for Iceberg's readers, but needs column mapping and
   * refuses rules.
   */
  static Transaction transaction(
      Snapshot base, TableLayout table, StructType schema, Engine engine) {
    return table.mapsColumns() && Rule.of(table).isEmpty()
        ? base.buildUpdateTableTransaction(TableLocator.ENGINE_INFO, Operation.MANUAL_UPDATE)
            .withUpdatedSchema(schema)
            .withMaxRetries(0)
            .build(engine)
        : new Redefinition(base).extend(schema).build(TableLocator.ENGINE_INFO);
  }
}
