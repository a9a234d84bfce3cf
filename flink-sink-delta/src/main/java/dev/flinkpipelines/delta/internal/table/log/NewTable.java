package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.adapter.Redefinition;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.Snapshot;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.expressions.Column;
import io.delta.kernel.transaction.CreateTableTransactionBuilder;
import io.delta.kernel.transaction.DataLayoutSpec;
import io.delta.kernel.types.StructType;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A table to create. Kernel gives it the lowest protocol that its schema and properties need. */
public record NewTable(
    StructType schema,
    List<String> partitionColumns,
    List<String> clusteringColumns,
    Optional<String> comment,
    Map<String, String> properties) {

  /** Returns this table with more properties. */
  public NewTable with(Map<String, String> more) {
    Map<String, String> all = new HashMap<>(properties);
    all.putAll(more);
    return new NewTable(schema, partitionColumns, clusteringColumns, comment, all);
  }

  /** Returns whether a table has the comment, properties and clustering that are given here. */
  public boolean describes(Snapshot table) {
    return (comment.isEmpty() || comment.equals(Redefinition.comment(table)))
        && (clusteringIn(table).isEmpty()
            || clusteringIn(table)
                .toString()
                .equalsIgnoreCase(Redefinition.clusteringColumns(table).toString()))
        && properties.entrySet().stream()
            .allMatch(
                property -> TableProperties.has(table, property.getKey(), property.getValue()));
  }

  /** A column that is yet to be merged into a table cannot cluster it before the next start. */
  List<String> clusteringIn(Snapshot table) {
    return clusteringColumns.stream().allMatch(TableLayout.of(table)::hasColumn)
        ? clusteringColumns
        : List.of();
  }

  /** Commits version 0, unless another writer has. */
  public void commit(CreateTableTransactionBuilder builder, TableStore store) throws IOException {
    if (!partitionColumns.isEmpty()) {
      builder.withDataLayoutSpec(
          DataLayoutSpec.partitioned(partitionColumns.stream().map(Column::new).toList()));
    }
    if (!clusteringColumns.isEmpty()) {
      builder.withDataLayoutSpec(
          DataLayoutSpec.clustered(clusteringColumns.stream().map(Column::new).toList()));
    }
    comment.ifPresent(builder::withDescription);
    Engine engine =
        Engines.on(
            store, Map.of("/metaData/configuration", TableProperties.select(properties, false)));
    Transactions.commit(
        () ->
            builder
                .withTableProperties(TableProperties.select(properties, true))
                .withMaxRetries(0)
                .build(engine),
        engine,
        List.of());
  }
}
