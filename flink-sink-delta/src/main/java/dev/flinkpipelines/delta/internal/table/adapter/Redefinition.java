package dev.flinkpipelines.delta.internal.table.adapter;

import io.delta.kernel.Operation;
import io.delta.kernel.Snapshot;
import io.delta.kernel.Transaction;
import io.delta.kernel.expressions.Column;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.TransactionImpl;
import io.delta.kernel.internal.actions.Metadata;
import io.delta.kernel.internal.actions.Protocol;
import io.delta.kernel.internal.rowtracking.MaterializedRowTrackingColumn;
import io.delta.kernel.internal.tablefeatures.TableFeature;
import io.delta.kernel.internal.tablefeatures.TableFeatures;
import io.delta.kernel.internal.util.ColumnMapping;
import io.delta.kernel.internal.util.SchemaUtils;
import io.delta.kernel.internal.util.Tuple2;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructType;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Changes a table's metadata. Kernel's public ways take a schema only with column mapping, take no
 * comment, and give a table that is replaced a new id.
 */
public final class Redefinition {
  private final SnapshotImpl table;
  private Metadata metadata;
  private Optional<List<String>> clustering = Optional.empty();

  public Redefinition(Snapshot table) {
    this.table = (SnapshotImpl) table;
    this.metadata = this.table.getMetadata();
  }

  public static Optional<String> comment(Snapshot table) {
    return ((SnapshotImpl) table).getMetadata().getDescription();
  }

  public static List<String> clusteringColumns(Snapshot table) {
    return ((SnapshotImpl) table)
        .getClusteringColumnInfos().orElse(List.of()).stream()
            .map(column -> String.join(".", column.getLogicalColumn().getNames()))
            .toList();
  }

  /** Sets properties, and keeps the others. */
  public Redefinition describe(Optional<String> comment, Map<String, String> properties) {
    metadata =
        comment.map(metadata::withDescription).orElse(metadata).withMergedConfiguration(properties);
    return this;
  }

  public Redefinition clusterBy(List<String> columns) {
    clustering = Optional.of(columns);
    return this;
  }

  /** Sets a schema that the table's files fit. New columns get ids if it maps them. */
  public Redefinition extend(StructType schema) {
    metadata = metadata.withNewSchema(schema);
    metadata = ColumnMapping.updateColumnMappingMetadataIfNeeded(metadata, false).orElse(metadata);
    return this;
  }

  /** Sets the columns of a table that loses all its files. They get new ids if it maps them. */
  public Redefinition replace(StructType schema, List<String> partitionColumns) {
    metadata =
        new Metadata(
            metadata.getId(),
            metadata.getName(),
            metadata.getDescription(),
            metadata.getFormat(),
            schema.toJson(),
            schema,
            VectorUtils.buildArrayValue(partitionColumns, StringType.STRING),
            metadata.getCreatedTime(),
            metadata.getConfigurationMapValue());
    SchemaUtils.validatePartitionColumns(schema, partitionColumns);
    metadata = ColumnMapping.updateColumnMappingMetadataIfNeeded(metadata, true).orElse(metadata);
    metadata =
        MaterializedRowTrackingColumn.assignMaterializedColumnNamesIfNeeded(metadata)
            .orElse(metadata);
    return this;
  }

  /** Returns the transaction, which raises the protocol as far as the new metadata needs. */
  public Transaction build(String engineInfo) {
    Tuple2<Set<TableFeature>, Optional<Metadata>> named =
        TableFeatures.extractFeaturePropertyOverrides(metadata);
    Metadata stored = named._2.orElse(metadata);
    Set<TableFeature> features = new HashSet<>(named._1);
    if (clustering.filter(columns -> !columns.isEmpty()).isPresent()) {
      features.add(TableFeatures.CLUSTERING_W_FEATURE);
    }
    Optional<Protocol> protocol =
        TableFeatures.autoUpgradeProtocolBasedOnMetadata(stored, features, table.getProtocol())
            .map(raised -> raised._1);
    KernelInternals.requireWritable(protocol.orElse(table.getProtocol()), stored, table.getPath());
    return new TransactionImpl(
        false,
        table.getDataPath(),
        Optional.of(table),
        engineInfo,
        Operation.MANUAL_UPDATE,
        protocol,
        Optional.of(stored),
        table.getCommitter(),
        Optional.empty(),
        clustering.map(columns ->
            SchemaUtils.casePreservingEligibleClusterColumns(
                stored.getSchema(), columns.stream().map(Column::new).toList())),
        Optional.of(0),
        0,
        System::currentTimeMillis);
  }
}
