package dev.flinkpipelines.delta.internal.sink;

import static dev.flinkpipelines.spi.SinkOptions.text;

import dev.flinkpipelines.delta.internal.table.catalog.CatalogClient;
import dev.flinkpipelines.delta.internal.table.catalog.CatalogLocator;
import dev.flinkpipelines.delta.internal.table.catalog.TableName;
import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.log.PathLocator;
import dev.flinkpipelines.delta.internal.table.log.TableLocator;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.log.TableProperties;
import dev.flinkpipelines.delta.internal.table.storage.HadoopSettings;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.internal.flink.TaskSettings;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** The options of format {@code delta}. */
public final class DeltaOptions {
  /** The codecs that Spark, delta-rs and Databricks all read. */
  enum Compression {
    SNAPPY,
    ZSTD,
    GZIP,
    UNCOMPRESSED,
    NONE;

    CompressionCodecName codec() {
      return this == NONE
          ? CompressionCodecName.UNCOMPRESSED
          : CompressionCodecName.valueOf(name());
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public static final ConfigOption<String> PATH =
      text("path", "The table's folder, as a URI or an absolute path. Give this or `tableName`.");
  public static final ConfigOption<String> TABLE_NAME =
      text("tableName", "A table in Unity Catalog, as `catalog.schema.table`.");
  public static final ConfigOption<String> LOCATION =
      text(
          "location",
          "With `tableName`: the folder of an external table to create. Without it a new table is"
              + " catalog-managed.");
  public static final ConfigOption<String> PARTITION_BY =
      text(
          "partitionBy",
          "Partition columns, separated by commas. They must agree with an existing table.");
  public static final ConfigOption<Boolean> CLUSTER_BY_PARTITION =
      ConfigOptions.key("clusterByPartition")
          .booleanType()
          .defaultValue(false)
          .withDescription(
              "Send each partition's rows to one writer. This costs a shuffle and gives fewer,"
                  + " larger files.");
  public static final ConfigOption<String> KEYS =
      text("keys", "Columns, separated by commas. The sink then keeps one row for each key.");
  public static final ConfigOption<String> SEQUENCE_BY =
      text(
          "sequenceBy",
          "With `keys`: the column whose highest value wins, instead of the last change.");
  public static final ConfigOption<Boolean> AUTO_COMPACT =
      ConfigOptions.key("autoCompact")
          .booleanType()
          .noDefaultValue()
          .withDescription(
              "Merge small files in the background. By default on with `keys`, and else as the"
                  + " table's `delta.autoOptimize.autoCompact` says.");
  public static final ConfigOption<Boolean> MERGE_SCHEMA =
      ConfigOptions.key("mergeSchema")
          .booleanType()
          .defaultValue(false)
          .withDescription("Add the columns that only the flow has to the table.");
  public static final ConfigOption<Compression> COMPRESSION =
      ConfigOptions.key("compression")
          .enumType(Compression.class)
          .defaultValue(Compression.SNAPPY)
          .withDescription("`snappy`, `zstd`, `gzip` or `none`.");
  public static final ConfigOption<MemorySize> TARGET_FILE_SIZE =
      ConfigOptions.key("targetFileSize")
          .memoryType()
          .defaultValue(MemorySize.ofMebiBytes(128))
          .withDescription("A file is closed at about this size, and at each checkpoint.");
  public static final ConfigOption<Long> MAX_RECORDS_PER_FILE =
      ConfigOptions.key("maxRecordsPerFile")
          .longType()
          .defaultValue(0L)
          .withDescription("The most rows in a file, or 0 for no limit.");
  public static final ConfigOption<MemorySize> WRITER_MEMORY =
      ConfigOptions.key("writerMemory")
          .memoryType()
          .noDefaultValue()
          .withDescription(
              "The heap for all open files of one writer. By default all writers in a JVM share a"
                  + " sixth of its heap.");
  public static final ConfigOption<String> USER_METADATA =
      text("userMetadata", "Text to record in each commit.");
  static final ConfigOption<String> TABLE_PROPERTIES =
      text("delta.*", "Properties for a table that the sink creates.");
  static final ConfigOption<String> FILE_SYSTEM =
      text("fs.*", "Hadoop settings, such as `fs.s3a.endpoint`.");
  public static final ConfigOption<String> CATALOG_URI =
      text("catalog.uri", "The address of Unity Catalog or of the Databricks workspace.");
  public static final ConfigOption<String> CATALOG_TOKEN =
      text("catalog.token", "An access token.");
  static final ConfigOption<Duration> CATALOG_TIMEOUT =
      ConfigOptions.key("catalog.timeout")
          .durationType()
          .defaultValue(Duration.ofSeconds(30))
          .withDescription(
              "How long to wait for the catalog's answer, before the job restarts and asks again.");
  public static final ConfigOption<String> OAUTH_URI =
      text("catalog.oauth.uri", "The token endpoint, to sign in with client credentials.");
  public static final ConfigOption<String> OAUTH_CLIENT_ID =
      text("catalog.oauth.clientId", "The client's id.");
  public static final ConfigOption<String> OAUTH_CLIENT_SECRET =
      text("catalog.oauth.clientSecret", "The client's secret.");

  static final List<ConfigOption<?>> ALL =
      List.of(
          PATH,
          TABLE_NAME,
          LOCATION,
          PARTITION_BY,
          CLUSTER_BY_PARTITION,
          KEYS,
          SEQUENCE_BY,
          AUTO_COMPACT,
          MERGE_SCHEMA,
          COMPRESSION,
          TARGET_FILE_SIZE,
          MAX_RECORDS_PER_FILE,
          WRITER_MEMORY,
          USER_METADATA,
          CommitProtocol.ALLOW_REWIND,
          TABLE_PROPERTIES,
          FILE_SYSTEM,
          CATALOG_URI,
          CATALOG_TOKEN,
          CATALOG_TIMEOUT,
          OAUTH_URI,
          OAUTH_CLIENT_ID,
          OAUTH_CLIENT_SECRET);

  private DeltaOptions() {}

  static void check(SinkOptions options, Consumer<String> problems) {
    if (options.has(PATH) == options.has(TABLE_NAME)) {
      problems.accept("give exactly one of the options 'path' and 'tableName'.");
    } else if (options.has(LOCATION) && options.has(PATH)) {
      problems.accept("option 'location' goes with 'tableName', not with 'path'.");
    }
    for (ConfigOption<String> folder : List.of(PATH, LOCATION)) {
      options.find(folder).ifPresent(path -> checkFolder(folder, path, problems));
    }
    for (ConfigOption<MemorySize> size : List.of(TARGET_FILE_SIZE, WRITER_MEMORY)) {
      if (options.find(size).filter(value -> value.getKibiBytes() == 0).isPresent()) {
        problems.accept(
            "option '" + size.key() + "' must be at least 1 kb. Give it a unit, as in '128 mb'.");
      }
    }
    if (options.find(CLUSTER_BY_PARTITION).orElse(false) && !options.has(PARTITION_BY)) {
      problems.accept(
          "option 'clusterByPartition' needs 'partitionBy', since the shuffle is planned before the"
              + " table is read.");
    }
    if (options.has(SEQUENCE_BY) && !options.has(KEYS)) {
      problems.accept("option 'sequenceBy' needs 'keys'.");
    } else if (options.has(KEYS) && options.find(CLUSTER_BY_PARTITION).orElse(false)) {
      problems.accept(
          "option 'clusterByPartition' does not go with 'keys', by which rows must be shuffled.");
    } else if (options.find(KEYS).isPresent() && options.names(KEYS).isEmpty()) {
      problems.accept("option 'keys' names no column.");
    }
    TableProperties.canonical(options.under(TABLE_PROPERTIES), problems);
    options.requirePositive(List.of(CATALOG_TIMEOUT), problems);
    if (options.has(TABLE_NAME)) {
      checkCatalog(options, problems);
    }
  }

  private static void checkFolder(
      ConfigOption<String> option, String path, Consumer<String> problems) {
    try {
      URI uri = new org.apache.hadoop.fs.Path(path).toUri();
      if ("file".equalsIgnoreCase(uri.getScheme()) && uri.getAuthority() != null) {
        problems.accept(
            "option '"
                + option.key()
                + "' names a host after file://. Write file:///folder, with three slashes.");
      } else if ("dbfs".equalsIgnoreCase(uri.getScheme())) {
        problems.accept(
            "option '%s' is on DBFS, which exists only inside Databricks. Give the cloud storage's own URI."
                .formatted(option.key()));
      } else if (uri.getScheme() == null && !uri.getPath().startsWith("/")) {
        problems.accept(
            "option '%s' is a relative path, which would name another folder in each process. %s"
                .formatted(
                    option.key(),
                    path.matches("[^./]+(\\.[^./]+){2}")
                        ? "Did you mean the option 'tableName'?"
                        : "Write the whole path."));
      }
    } catch (IllegalArgumentException e) {
      problems.accept("option '" + option.key() + "' is not a path or URI.");
    }
  }

  private static void checkCatalog(SinkOptions options, Consumer<String> problems) {
    if (!options.has(CATALOG_URI)) {
      problems.accept(
          "option 'tableName' needs 'catalog.uri'. Set it for this sink, or for all with"
              + " pipeline.defaults(\"delta\", ...).");
    }
    for (ConfigOption<String> address : List.of(CATALOG_URI, OAUTH_URI)) {
      if (options.find(address).filter(uri -> !uri.matches("(?i)https?://[^\\s@]+")).isPresent()) {
        problems.accept(
            "option '"
                + address.key()
                + "' must be an https:// or http:// address, with no credentials in it.");
      }
    }
    long oauth =
        Stream.of(OAUTH_URI, OAUTH_CLIENT_ID, OAUTH_CLIENT_SECRET).filter(options::has).count();
    if (oauth > 0 && (oauth < 3 || options.has(CATALOG_TOKEN))) {
      problems.accept(
          "sign in with either 'catalog.token' or all of 'catalog.oauth.uri',"
              + " 'catalog.oauth.clientId' and 'catalog.oauth.clientSecret'.");
    }
    // The HTTP client would quote a header that it cannot send.
    if (options.find(CATALOG_TOKEN).filter(token -> !token.matches("\\p{Graph}+")).isPresent()) {
      problems.accept(
          "option 'catalog.token' holds a space, a line break or another character that no token"
              + " has.");
    }
    options.find(TABLE_NAME).ifPresent(TableName::parse);
  }

  static DataFileWriter.Limits limits(SinkOptions options) {
    long rows = options.get(MAX_RECORDS_PER_FILE);
    OptionalLong memory =
        options.find(WRITER_MEMORY).stream().mapToLong(MemorySize::getBytes).findAny();
    return new DataFileWriter.Limits(
        options.get(TARGET_FILE_SIZE).getBytes(),
        rows > 0 ? rows : Long.MAX_VALUE,
        memory,
        options.get(COMPRESSION).codec());
  }

  static TableLog openLog(SinkOptions options, RuntimeContext task) throws IOException {
    return openLog(options, TaskSettings.of(task));
  }

  static TableLog openLog(SinkOptions options, ReadableConfig flinkSettings) throws IOException {
    return Failures.explained(() -> openLog(options, flinkSettings.toMap()));
  }

  private static TableLog openLog(SinkOptions options, Map<String, String> flinkSettings)
      throws IOException {
    Function<Map<String, String>, org.apache.hadoop.conf.Configuration> hadoop =
        vended -> {
          Map<String, String> overrides = new HashMap<>(options.under(FILE_SYSTEM));
          overrides.putAll(vended);
          return HadoopSettings.load(flinkSettings, overrides);
        };
    TableLocator source =
        options.has(PATH)
            ? new PathLocator(
                options.get(PATH), TableStore.open(options.get(PATH), () -> hadoop.apply(Map.of())))
            : new CatalogLocator(
                new CatalogClient(
                    TableName.parse(options.get(TABLE_NAME)),
                    options.get(CATALOG_URI).replaceFirst("(/api/2\\.1/unity-catalog)?/*$", ""),
                    signIn(options),
                    options.get(CATALOG_TIMEOUT),
                    hadoop),
                options.find(LOCATION));
    return new TableLog(source, options.find(USER_METADATA));
  }

  private static Map<String, String> signIn(SinkOptions options) {
    if (options.has(OAUTH_URI)) {
      return Map.of(
          "type", "oauth",
          "oauth.uri", options.get(OAUTH_URI),
          "oauth.clientId", options.get(OAUTH_CLIENT_ID),
          "oauth.clientSecret", options.get(OAUTH_CLIENT_SECRET));
    }
    // The client insists on a token, which a server without authorization ignores.
    return Map.of("type", "static", "token", options.find(CATALOG_TOKEN).orElse("none"));
  }
}
