package dev.flinkpipelines.delta.log;

import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.delta.schema.TableLayout;
import io.delta.kernel.Operation;
import io.delta.kernel.Snapshot;
import io.delta.kernel.Transaction;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.TableConfig;
import io.delta.kernel.internal.TransactionImpl;
import io.delta.kernel.internal.snapshot.MetadataCleanup;
import io.delta.kernel.internal.tablefeatures.TableFeature;
import io.delta.kernel.internal.tablefeatures.TableFeatures;
import io.delta.kernel.internal.types.DataTypeJsonSerDe;
import io.delta.kernel.internal.util.ColumnMapping;
import io.delta.kernel.internal.util.IntervalParserUtils;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.unitycatalog.adapters.MetadataAdapter;
import io.delta.kernel.unitycatalog.adapters.ProtocolAdapter;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import io.delta.storage.commit.actions.AbstractMetadata;
import io.delta.storage.commit.actions.AbstractProtocol;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * With {@link TableFile}, all that reaches past Kernel's public API, and so all that an upgrade can
 * break.
 */
public final class KernelInternals {
  private KernelInternals() {}

  private static SnapshotImpl internal(Snapshot snapshot) {
    return (SnapshotImpl) snapshot;
  }

  public static String tableId(Snapshot snapshot) {
    return internal(snapshot).getMetadata().getId();
  }

  public static TableLayout layout(Snapshot snapshot) {
    return new TableLayout(
        snapshot.getSchema(),
        snapshot.getPartitionColumnNames(),
        snapshot.getTableProperties(),
        internal(snapshot).getProtocol().getImplicitlyAndExplicitlySupportedFeatures().stream()
            .map(TableFeature::featureName)
            .collect(toSet()));
  }

  public static StructType parseSchema(String json) {
    return DataTypeJsonSerDe.deserializeStructType(json);
  }

  /** Returns what Unity Catalog's client needs to register a table. */
  public static AbstractMetadata catalogMetadata(Snapshot snapshot) {
    return new MetadataAdapter(internal(snapshot).getMetadata());
  }

  public static AbstractProtocol catalogProtocol(Snapshot snapshot) {
    return new ProtocolAdapter(internal(snapshot).getProtocol());
  }

  static void validateProperties(Map<String, String> properties) {
    TableConfig.validateAndNormalizeDeltaProperties(properties);
  }

  static void requireWritable(Snapshot snapshot) {
    TableFeatures.validateKernelCanWriteToTable(
        internal(snapshot).getProtocol(), internal(snapshot).getMetadata(), snapshot.getPath());
  }

  static Optional<Long> transactionVersion(Snapshot snapshot, Engine engine, String appId) {
    return internal(snapshot).getLatestTransactionVersion(engine, appId);
  }

  static long intervalMillis(String text) {
    return IntervalParserUtils.safeParseIntervalAsMillis(text);
  }

  static long tombstoneRetentionMillis(Snapshot snapshot) {
    return TableConfig.TOMBSTONE_RETENTION.fromMetadata(snapshot.getTableProperties());
  }

  static Optional<Long> transactionRetentionMillis(Snapshot snapshot) {
    return TableConfig.SET_TRANSACTION_RETENTION.fromMetadata(snapshot.getTableProperties());
  }

  /** Deletes the part of the log that has expired, if the table's properties allow it. */
  static void cleanLog(Snapshot snapshot, Engine engine) throws IOException {
    Map<String, String> properties = snapshot.getTableProperties();
    if (TableConfig.EXPIRED_LOG_CLEANUP_ENABLED.fromMetadata(properties)
        && !layout(snapshot).features().contains("checkpointProtection")) {
      MetadataCleanup.cleanupExpiredLogs(
          engine,
          System::currentTimeMillis,
          internal(snapshot).getDataPath(),
          TableConfig.LOG_RETENTION.fromMetadata(properties));
    }
  }

  static List<FileStatus> checkpointFiles(Snapshot snapshot) {
    return internal(snapshot).getLogSegment().getCheckpoints();
  }

  static long checkpointVersion(Snapshot snapshot) {
    return internal(snapshot).getLogSegment().getCheckpointVersionOpt().orElse(0L);
  }

  /**
   * Returns the commits since the last checkpoint. A catalog may hold some that are unpublished.
   */
  static List<FileStatus> recentCommits(Snapshot snapshot) {
    return internal(snapshot).getLogSegment().getDeltas();
  }

  /** Returns some of a table's columns as its files name them. */
  public static StructType physicalSchema(TableLayout table, List<StructField> columns) {
    return ColumnMapping.convertToPhysicalSchema(
        new StructType(columns),
        table.schema(),
        ColumnMapping.getColumnMappingMode(table.properties()));
  }

  /** Kernel's public way to change a schema works only with column mapping. */
  static Transaction schemaChange(Snapshot snapshot, StructType schema, String engineInfo) {
    return new TransactionImpl(
        false,
        internal(snapshot).getDataPath(),
        Optional.of(internal(snapshot)),
        engineInfo,
        Operation.MANUAL_UPDATE,
        Optional.empty(),
        Optional.of(internal(snapshot).getMetadata().withNewSchema(schema)),
        internal(snapshot).getCommitter(),
        Optional.empty(),
        Optional.empty(),
        Optional.of(0),
        0,
        System::currentTimeMillis);
  }

  public static <E> CloseableIterator<E> iterate(List<E> elements) {
    return Utils.toCloseableIterator(elements.iterator());
  }
}
