package dev.flinkpipelines.delta.internal.table.adapter;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.flinkpipelines.internal.flink.Fields;
import io.delta.kernel.Operation;
import io.delta.kernel.Snapshot;
import io.delta.kernel.Transaction;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.internal.data.DefaultJsonRow;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.internal.DeltaHistoryManager;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.TableConfig;
import io.delta.kernel.internal.TransactionImpl;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.actions.DeletionVectorDescriptor;
import io.delta.kernel.internal.actions.Metadata;
import io.delta.kernel.internal.actions.Protocol;
import io.delta.kernel.internal.actions.SetTransaction;
import io.delta.kernel.internal.actions.SingleAction;
import io.delta.kernel.internal.deletionvectors.Base85Codec;
import io.delta.kernel.internal.deletionvectors.DeletionVectorUtils;
import io.delta.kernel.internal.files.ParsedCatalogCommitData;
import io.delta.kernel.internal.snapshot.MetadataCleanup;
import io.delta.kernel.internal.tablefeatures.TableFeature;
import io.delta.kernel.internal.tablefeatures.TableFeatures;
import io.delta.kernel.internal.types.DataTypeJsonSerDe;
import io.delta.kernel.internal.util.IntervalParserUtils;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.FieldMetadata;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructType;
import io.delta.kernel.unitycatalog.adapters.DomainMetadataAdapter;
import io.delta.kernel.unitycatalog.adapters.MetadataAdapter;
import io.delta.kernel.unitycatalog.adapters.ProtocolAdapter;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import io.delta.storage.commit.actions.AbstractDomainMetadata;
import io.delta.storage.commit.actions.AbstractMetadata;
import io.delta.storage.commit.actions.AbstractProtocol;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.util.Preconditions;
import org.roaringbitmap.RoaringBitmap;

/** What reaches past Kernel's public API to read a table, and to add and remove its files. */
public final class KernelInternals {
  private static final StructType ACTION =
      new StructType(
          SingleAction.FULL_SCHEMA.fields().stream()
              .map(kind ->
                  switch (kind.getName()) {
                    case "add" ->
                        kind.withDataType(
                            AddFile.FULL_SCHEMA.add("clusteringProvider", StringType.STRING));
                    case "cdc" ->
                        kind.withDataType(
                            new StructType(
                                Stream.of("path", "partitionValues", "size", "dataChange")
                                    .map(AddFile.FULL_SCHEMA::get)
                                    .toList()));
                    default -> kind;
                  })
              .toList());

  private KernelInternals() {}

  private static SnapshotImpl internal(Snapshot snapshot) {
    return (SnapshotImpl) snapshot;
  }

  public static String tableId(Snapshot snapshot) {
    return internal(snapshot).getMetadata().getId();
  }

  public static Set<String> features(Snapshot snapshot) {
    return internal(snapshot).getProtocol().getImplicitlyAndExplicitlySupportedFeatures().stream()
        .map(TableFeature::featureName)
        .collect(toSet());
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

  public static List<AbstractDomainMetadata> catalogDomains(Snapshot snapshot) {
    return internal(snapshot).getActiveDomainMetadataMap().values().stream()
        .filter(domain -> domain.getDomain().equals("delta.clustering"))
        .<AbstractDomainMetadata>map(DomainMetadataAdapter::new)
        .toList();
  }

  public static void validateProperties(Map<String, String> properties) {
    TableConfig.validateAndNormalizeDeltaProperties(properties);
  }

  public static void requireWritable(Snapshot snapshot) {
    requireWritable(
        internal(snapshot).getProtocol(), internal(snapshot).getMetadata(), snapshot.getPath());
  }

  /**
   * Kernel refuses constraints and generated columns, since it cannot enforce them. We do, so it is
   * not shown them.
   */
  static void requireWritable(Protocol protocol, Metadata metadata, String table) {
    Set<String> constraints =
        metadata.getConfiguration().keySet().stream()
            .filter(key -> key.startsWith("delta.constraints."))
            .collect(toSet());
    TableFeatures.validateKernelCanWriteToTable(
        protocol,
        metadata
            .withConfigurationKeysUnset(constraints)
            .withNewSchema(withoutRules(metadata.getSchema())),
        table);
  }

  private static StructType withoutRules(StructType struct) {
    return new StructType(
        struct.fields().stream()
            .map(field ->
                field
                    .withDataType(
                        field.getDataType() instanceof StructType nested
                            ? withoutRules(nested)
                            : field.getDataType())
                    .withNewMetadata(
                        FieldMetadata.builder()
                            .fromMetadata(field.getMetadata())
                            .remove("delta.invariants")
                            .remove("delta.generationExpression")
                            .build()))
            .toList());
  }

  /**
   * Returns a transaction that changes no metadata and is not retried. Kernel's builder would
   * refuse a table with rules.
   *
   * @param application the id and version to record, if any
   */
  public static Transaction update(
      Snapshot base, String engineInfo, Optional<Map.Entry<String, Long>> application) {
    return new TransactionImpl(
        false,
        internal(base).getDataPath(),
        Optional.of(internal(base)),
        engineInfo,
        Operation.STREAMING_UPDATE,
        Optional.empty(),
        Optional.empty(),
        internal(base).getCommitter(),
        application.map(id ->
            new SetTransaction(
                id.getKey(), id.getValue(), Optional.of(System.currentTimeMillis()))),
        Optional.empty(),
        Optional.of(0),
        0,
        System::currentTimeMillis);
  }

  public static Optional<Long> transactionVersion(Snapshot snapshot, Engine engine, String appId) {
    return internal(snapshot).getLatestTransactionVersion(engine, appId);
  }

  public static long intervalMillis(String text) {
    return IntervalParserUtils.safeParseIntervalAsMillis(text);
  }

  public static long tombstoneRetentionMillis(Snapshot snapshot) {
    return TableConfig.TOMBSTONE_RETENTION.fromMetadata(snapshot.getTableProperties());
  }

  public static Optional<Long> transactionRetentionMillis(Snapshot snapshot) {
    return TableConfig.SET_TRANSACTION_RETENTION.fromMetadata(snapshot.getTableProperties());
  }

  /** Deletes the part of the log that has expired, if the table's properties allow it. */
  public static void cleanLog(Snapshot snapshot, Engine engine) throws IOException {
    Map<String, String> properties = snapshot.getTableProperties();
    if (TableConfig.EXPIRED_LOG_CLEANUP_ENABLED.fromMetadata(properties)
        && !features(snapshot).contains("checkpointProtection")) {
      MetadataCleanup.cleanupExpiredLogs(
          engine,
          System::currentTimeMillis,
          internal(snapshot).getDataPath(),
          TableConfig.LOG_RETENTION.fromMetadata(properties));
    }
  }

  public static List<FileStatus> checkpointFiles(Snapshot snapshot) {
    return internal(snapshot).getLogSegment().getCheckpoints();
  }

  public static long checkpointVersion(Snapshot snapshot) {
    return internal(snapshot).getLogSegment().getCheckpointVersionOpt().orElse(0L);
  }

  /**
   * Returns the commits since the last checkpoint. A catalog may hold some that are unpublished.
   */
  public static List<FileStatus> recentCommits(Snapshot snapshot) {
    return internal(snapshot).getLogSegment().getDeltas();
  }

  public static <E> CloseableIterator<E> iterate(List<E> elements) {
    return Utils.toCloseableIterator(elements.iterator());
  }

  /** Returns an action for a commit, with fields that Kernel's own form would lose. */
  public static Row action(String kind, ObjectNode fields) {
    return new DefaultJsonRow(fields.objectNode().set(kind, fields), ACTION);
  }

  /** Returns the name of a file of deletion vectors as the log spells it. */
  public static String vectorFileName(UUID file) {
    return Base85Codec.encodeUUID(file);
  }

  /** Returns the indexes of the rows in a deletion vector. */
  public static RoaringBitmap deletedRows(
      Engine engine,
      String table,
      String storageType,
      String pathOrInline,
      Optional<Integer> offset,
      int size,
      long cardinality) {
    // Its only public view of them is a boxed number for each row.
    var parts =
        (RoaringBitmap[])
            Fields.read(
                DeletionVectorUtils.loadNewDvAndBitmap(
                        engine,
                        table,
                        new DeletionVectorDescriptor(
                            storageType, pathOrInline, offset, size, cardinality))
                    ._2,
                "bitmaps");
    Preconditions.checkState(parts.length <= 1, "A file has more rows than an int can count.");
    return parts.length == 0 ? new RoaringBitmap() : parts[0];
  }

  /**
   * Returns the last commit at or before a time as its version and time, or else the first that the
   * log still has.
   */
  public static Map.Entry<Long, Long> commitAt(Snapshot latest, Engine engine, long millis) {
    DeltaHistoryManager.Commit commit =
        DeltaHistoryManager.getActiveCommitAtTimestamp(
            engine,
            internal(latest),
            internal(latest).getLogPath(),
            millis,
            /* mustBeRecreatable= */ false,
            /* canReturnLastCommit= */ true,
            /* canReturnEarliestCommit= */ true,
            recentCommits(latest).stream()
                .filter(file -> file.getPath().contains("/_staged_commits/"))
                .map(ParsedCatalogCommitData::forFileStatus)
                .toList());
    return Map.entry(commit.getVersion(), commit.getTimestamp());
  }
}
