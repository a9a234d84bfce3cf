package dev.flinkpipelines.delta.internal.table.checkpoint;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.delta.internal.parquet.ParquetFile;
import dev.flinkpipelines.delta.internal.parquet.ParquetWriters;
import dev.flinkpipelines.delta.internal.parquet.Shape;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.delta.internal.table.schema.SchemaMatch;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Writes a table's state as one classic checkpoint, which holds all of it or is not written. */
public final class CheckpointWriter {
  /** The kinds of action that make up a table's state. */
  public static final Set<String> KINDS =
      Set.of("protocol", "metaData", "txn", "domainMetadata", "add", "remove");

  private static final long BATCH_BYTES = 4 << 20;

  private final TableLayout table;
  private final CheckpointSchema schema;
  private final Set<String> statisticsFields;
  private final boolean knowsAllTypes;
  private final Map<StructField, JsonRows.Converter> partitions = new HashMap<>();

  /** Thrown in place of writing a checkpoint that would lack something. */
  public static final class LossException extends IOException {
    private static final long serialVersionUID = 1L;

    LossException(String what) {
      super(what);
    }
  }

  public CheckpointWriter(TableLayout table) {
    this.table = table;
    this.schema = new CheckpointSchema(table);
    this.statisticsFields = Set.copyOf(schema.statistics().fieldNames());
    this.knowsAllTypes = DeltaTypes.toFlink(table.schema()).isPresent();
    schema
        .partitions()
        .forEach(column ->
            partitions.put(
                column, JsonRows.to(DeltaTypes.toFlink(column.getDataType()).orElseThrow())));
  }

  /**
   * Writes a version's checkpoint, unless another writer has.
   *
   * @param state hands over the actions that are in force
   */
  public void write(
      TableStore store, String log, long version, ThrowingConsumer<Actions, IOException> state)
      throws IOException {
    Path staged = Files.createTempFile("delta-checkpoint", ".parquet");
    try {
      long actions = stage(staged, version, state);
      store.put(
          String.format(Locale.ROOT, "%s/%020d.checkpoint.parquet", log, version),
          out -> Files.copy(staged, out),
          false);
      byte[] hint =
          Actions.JSON.writeValueAsBytes(
              Actions.JSON.createObjectNode().put("version", version).put("size", actions));
      store.put(log + "/_last_checkpoint", out -> out.write(hint), true);
    } catch (FileAlreadyExistsException theirs) {
      // It holds the same state.
    } finally {
      Files.delete(staged);
    }
  }

  /** Returns the number of actions. */
  private long stage(Path staged, long version, ThrowingConsumer<Actions, IOException> state)
      throws IOException {
    StructType columns = schema.columns();
    var type = (RowType) DeltaTypes.toFlink(columns).orElseThrow();
    JsonRows.Converter rows = JsonRows.to(type);
    Shape.Struct shape =
        SchemaMatch.of(new TableLayout(columns, List.of(), Map.of(), Set.of()), type).file();
    try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(staged));
        var writers = new ParquetWriters(shape, CompressionCodecName.SNAPPY, () -> BATCH_BYTES)) {
      ParquetFile file = writers.open(() -> out);
      Actions writer =
          (kind, action) -> {
            if (kind.equals("add")) {
              fitStatistics(action);
              fitPartition(action);
            }
            // Only files have this field, and in a checkpoint they are no change.
            action.put("dataChange", false);
            file.write(
                (RowData) requireNonNull(rows.convert(action.objectNode().set(kind, action))));
          };
      if (schema.isV2()) {
        writer.accept(
            "checkpointMetadata", Actions.JSON.createObjectNode().put("version", version));
      }
      state.accept(writer);
      file.finish(_ -> {});
      writers.await();
      return file.rows();
    }
  }

  private void fitStatistics(ObjectNode add) throws LossException {
    if (add.has(LogFiles.LOST_STATISTICS)) {
      throw new LossException("the last one has statistics of a type that this sink cannot copy");
    } else if (schema.hasStructs()) {
      ObjectNode statistics = Actions.statistics(add);
      if (!schema.hasJsonStatistics()
          && !(knowsAllTypes
              && statistics
                  .propertyStream()
                  .map(Map.Entry::getKey)
                  .allMatch(statisticsFields::contains))) {
        throw new LossException(
            "it has statistics that this sink can keep only as JSON, which"
                + " delta.checkpoint.writeStatsAsJson forbids");
      }
      add.set("stats_parsed", statistics.isEmpty() ? null : statistics);
    }
  }

  private void fitPartition(ObjectNode add) throws LossException {
    if (schema.hasStructs()) {
      ObjectNode parsed = add.putObject("partitionValues_parsed");
      for (Map.Entry<StructField, JsonRows.Converter> column : partitions.entrySet()) {
        String name = table.physicalName(column.getKey());
        JsonNode value = add.path("partitionValues").path(name);
        if (!value.asText("").isEmpty()) {
          if (TableLayout.lacksZone(column.getKey(), value.asText())
              || column.getValue().convert(value) == null) {
            throw new LossException(
                "delta.checkpoint.writeStatsAsStruct asks for the values of partition column '%s', and one is ambiguous"
                    .formatted(column.getKey().getName()));
          }
          parsed.set(name, value);
        }
      }
    }
  }
}
