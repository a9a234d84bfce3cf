package dev.flinkpipelines.delta.internal.table.log;

import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.expressions.Column;
import io.delta.kernel.transaction.CreateTableTransactionBuilder;
import io.delta.kernel.transaction.DataLayoutSpec;
import io.delta.kernel.types.StructType;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A table to create. Kernel gives it the lowest protocol that its schema and properties need. */
public record NewTable(
    StructType schema, List<String> partitionColumns, Map<String, String> properties) {
  /** Commits version 0, unless another writer has. */
  public void commit(CreateTableTransactionBuilder builder, TableStore store) throws IOException {
    if (!partitionColumns.isEmpty()) {
      builder.withDataLayoutSpec(
          DataLayoutSpec.partitioned(partitionColumns.stream().map(Column::new).toList()));
    }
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
