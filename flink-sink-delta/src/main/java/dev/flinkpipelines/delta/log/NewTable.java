package dev.flinkpipelines.delta.log;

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
  /** Commits version 0, and returns false if another writer has. */
  public boolean commit(CreateTableTransactionBuilder builder, Engine engine) throws IOException {
    if (!partitionColumns.isEmpty()) {
      builder.withDataLayoutSpec(
          DataLayoutSpec.partitioned(partitionColumns.stream().map(Column::new).toList()));
    }
    return Transactions.commit(
            () -> builder.withTableProperties(properties).withMaxRetries(0).build(engine),
            engine,
            List.of())
        .isPresent();
  }
}
