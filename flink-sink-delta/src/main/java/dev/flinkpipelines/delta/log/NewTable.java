package dev.flinkpipelines.delta.log;

import dev.flinkpipelines.delta.storage.TableStore;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.KernelException;
import io.delta.kernel.expressions.Column;
import io.delta.kernel.transaction.CreateTableTransactionBuilder;
import io.delta.kernel.transaction.DataLayoutSpec;
import io.delta.kernel.types.StructType;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** A table to create. Kernel gives it the lowest protocol that its schema and properties need. */
public record NewTable(
    StructType schema, List<String> partitionColumns, Map<String, String> properties) {
  /**
   * Properties that need no table feature, and that Kernel refuses only because it has no use for
   * them.
   */
  private static final Pattern PASSED_ON =
      Pattern.compile(
          "delta\\.(autoOptimize\\.\\w+|targetFileSize|tuneFileSizesForRewrites|isolationLevel|setTransactionRetentionDuration|checkpointRetentionDuration|checkpoint\\.writeStatsAs(Json|Struct)|randomizeFilePrefixes|randomPrefixLength)");

  /** Reports the properties that a table cannot be created with. */
  public static void check(Map<String, String> properties, Consumer<String> problems) {
    properties.forEach((key, value) -> {
      try {
        KernelInternals.validateProperties(select(Map.of(key, value), false));
      } catch (KernelException | IllegalArgumentException e) {
        problems.accept("option '" + key + "' cannot be set on a new table. " + e.getMessage());
      }
    });
  }

  /** Commits version 0, unless another writer has. */
  public void commit(CreateTableTransactionBuilder builder, TableStore store) throws IOException {
    if (!partitionColumns.isEmpty()) {
      builder.withDataLayoutSpec(
          DataLayoutSpec.partitioned(partitionColumns.stream().map(Column::new).toList()));
    }
    Engine engine = Engines.on(store, Map.of("/metaData/configuration", select(properties, true)));
    Transactions.commit(
        () ->
            builder.withTableProperties(select(properties, false)).withMaxRetries(0).build(engine),
        engine,
        List.of());
  }

  private static Map<String, String> select(Map<String, String> properties, boolean passedOn) {
    Map<String, String> selected = new HashMap<>(properties);
    selected.keySet().removeIf(key -> PASSED_ON.matcher(key).matches() != passedOn);
    return selected;
  }
}
