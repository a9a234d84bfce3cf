package dev.flinkpipelines.delta;

import dev.flinkpipelines.delta.internal.sink.DeltaFormat;
import dev.flinkpipelines.delta.internal.sink.DeltaOptions;
import dev.flinkpipelines.delta.internal.table.TableAddress;
import dev.flinkpipelines.spi.SinkBuilder;
import dev.flinkpipelines.spi.SinkFormat;
import org.apache.flink.configuration.MemorySize;

/** Builds a sink of format {@code delta}. {@code docs/delta.md} describes each option. */
public final class DeltaSink extends SinkBuilder<DeltaSink> {
  private DeltaSink() {}

  /** Starts a sink for the table in a folder. */
  public static DeltaSink path(String path) {
    return new DeltaSink().set(TableAddress.PATH, path);
  }

  /** Starts a sink for {@code catalog.schema.table} in Unity Catalog. */
  public static DeltaSink table(String name) {
    return new DeltaSink().set(TableAddress.TABLE_NAME, name);
  }

  /** Makes a new catalog table an external one, in this folder. */
  public DeltaSink location(String folder) {
    return set(DeltaOptions.LOCATION, folder);
  }

  public DeltaSink catalog(String uri) {
    return set(TableAddress.CATALOG_URI, uri);
  }

  public DeltaSink token(String token) {
    return set(TableAddress.CATALOG_TOKEN, token);
  }

  public DeltaSink oauth(String tokenEndpoint, String clientId, String clientSecret) {
    return set(TableAddress.OAUTH_URI, tokenEndpoint)
        .set(TableAddress.OAUTH_CLIENT_ID, clientId)
        .set(TableAddress.OAUTH_CLIENT_SECRET, clientSecret);
  }

  public DeltaSink partitionBy(String... columns) {
    return set(DeltaOptions.PARTITION_BY, String.join(",", columns));
  }

  public DeltaSink clusterBy(String... columns) {
    return set(DeltaOptions.CLUSTER_BY, String.join(",", columns));
  }

  public DeltaSink comment(String text) {
    return set(DeltaOptions.COMMENT, text);
  }

  public DeltaSink clusterByPartition() {
    return set(DeltaOptions.CLUSTER_BY_PARTITION, true);
  }

  public DeltaSink keys(String... columns) {
    return set(DeltaOptions.KEYS, String.join(",", columns));
  }

  public DeltaSink sequenceBy(String column) {
    return set(DeltaOptions.SEQUENCE_BY, column);
  }

  public DeltaSink autoCompact(boolean enabled) {
    return set(DeltaOptions.AUTO_COMPACT, enabled);
  }

  public DeltaSink mergeSchema() {
    return set(DeltaOptions.MERGE_SCHEMA, true);
  }

  public DeltaSink compression(String codec) {
    return option(DeltaOptions.COMPRESSION.key(), codec);
  }

  public DeltaSink targetFileSize(MemorySize size) {
    return set(DeltaOptions.TARGET_FILE_SIZE, size);
  }

  public DeltaSink maxRecordsPerFile(long rows) {
    return set(DeltaOptions.MAX_RECORDS_PER_FILE, rows);
  }

  public DeltaSink writerMemory(MemorySize size) {
    return set(DeltaOptions.WRITER_MEMORY, size);
  }

  public DeltaSink userMetadata(String text) {
    return set(DeltaOptions.USER_METADATA, text);
  }

  @Override
  protected SinkFormat format() {
    return new DeltaFormat();
  }
}
