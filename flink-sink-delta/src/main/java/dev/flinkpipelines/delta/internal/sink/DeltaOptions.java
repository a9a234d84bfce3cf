package dev.flinkpipelines.delta.internal.sink;

import static dev.flinkpipelines.spi.SinkOptions.text;

import dev.flinkpipelines.delta.internal.table.TableAddress;
import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.log.TableProperties;
import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.internal.flink.TaskSettings;
import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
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

  public static final ConfigOption<String> LOCATION =
      text(
          "location",
          "With `tableName`: the folder of an external table to create. Without it a new table is"
              + " catalog-managed.");
  public static final ConfigOption<String> PARTITION_BY =
      text(
          TableFormat.PARTITION_BY,
          "Partition columns, separated by commas. They must agree with an existing table.");
  public static final ConfigOption<String> CLUSTER_BY =
      text(
          "clusterBy",
          "Up to four columns by which `OPTIMIZE` is to cluster a table that the sink creates.");
  public static final ConfigOption<String> COMMENT =
      text("comment", "The comment of a table that the sink creates.");
  public static final ConfigOption<Boolean> CLUSTER_BY_PARTITION =
      ConfigOptions.key("clusterByPartition")
          .booleanType()
          .defaultValue(false)
          .withDescription(
              "Send each partition's rows to one writer. This costs a shuffle and gives fewer,"
                  + " larger files.");
  public static final ConfigOption<String> KEYS =
      text(
          TableFormat.KEYS,
          "Columns, separated by commas. The sink then keeps one row for each key.");
  public static final ConfigOption<String> SEQUENCE_BY =
      text(
          TableFormat.SEQUENCE_BY,
          "With `keys`: the column whose highest value wins, instead of the last change.");
  public static final ConfigOption<Boolean> AUTO_COMPACT =
      ConfigOptions.key("autoCompact")
          .booleanType()
          .noDefaultValue()
          .withDescription(
              "Merge small files in the background. By default on with `keys`, and else as the"
                  + " table's `delta.autoOptimize.autoCompact` says.");
  public static final ConfigOption<Boolean> MERGE_SCHEMA =
      ConfigOptions.key(TableFormat.MERGE_SCHEMA)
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

  static final ConfigOption<String> OTHER_PROPERTIES =
      text("properties.*", "Its other properties: `properties.quality` sets `quality`.");
  static final ConfigOption<Boolean> RESET_ALLOWED =
      ConfigOptions.key(TableClaim.RESET_ALLOWED)
          .booleanType()
          .noDefaultValue()
          .withDescription(
              "For a pipeline's own table: `false` keeps every full refresh from emptying it.");

  static final List<ConfigOption<?>> ALL =
      Stream.concat(
              TableAddress.ALL.stream(),
              Stream.of(
                  LOCATION,
                  PARTITION_BY,
                  CLUSTER_BY,
                  COMMENT,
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
                  OTHER_PROPERTIES,
                  RESET_ALLOWED))
          .toList();

  private DeltaOptions() {}

  static void check(SinkOptions options, Consumer<String> problems) {
    TableAddress.check(options, problems);
    if (options.has(LOCATION)
        && options.has(TableAddress.PATH)
        && !options.has(TableAddress.TABLE_NAME)) {
      problems.accept("option 'location' goes with 'tableName', not with 'path'.");
    }
    options.find(LOCATION).ifPresent(path -> TableAddress.checkFolder(LOCATION, path, problems));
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
    if (options.has(CLUSTER_BY)
        && (options.has(PARTITION_BY) || options.names(CLUSTER_BY).size() > 4)) {
      problems.accept(
          "option 'clusterBy' takes up to four columns, and does not go with 'partitionBy'.");
    }
    var _ = properties(options, problems);
  }

  /** Returns the table properties that the options declare. */
  static Map<String, String> properties(SinkOptions options, Consumer<String> problems) {
    Map<String, String> properties =
        TableProperties.canonical(options.under(TABLE_PROPERTIES), problems);
    options
        .under(OTHER_PROPERTIES)
        .forEach((option, value) -> {
          String key = option.substring(option.indexOf('.') + 1);
          if (key.matches("(?i)delta\\..*|pipelines\\.(owner|generation|reset\\.allowed)")) {
            problems.accept(
                "option '"
                    + option
                    + "' names a property that has an option of its own, or that the pipeline"
                    + " sets.");
          }
          properties.put(key, value);
        });
    options
        .find(RESET_ALLOWED)
        .ifPresent(isAllowed -> properties.put(RESET_ALLOWED.key(), isAllowed.toString()));
    return properties;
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
    return new TableLog(
        TableAddress.open(options, flinkSettings, options.find(LOCATION), true),
        options.find(USER_METADATA));
  }
}
