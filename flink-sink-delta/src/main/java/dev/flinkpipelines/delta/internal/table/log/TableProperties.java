package dev.flinkpipelines.delta.internal.table.log;

import static org.apache.flink.util.Preconditions.checkArgument;

import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.schema.UnsupportedFeatures;
import dev.flinkpipelines.spi.SinkOptions;
import io.delta.kernel.Snapshot;
import io.delta.kernel.exceptions.KernelException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.configuration.MemorySize;

/** Checks the properties of a new table, and spells them as every engine reads them. */
public final class TableProperties {
  public static final String COLUMN_MAPPING = "delta.columnMapping.mode";
  public static final String ROW_TRACKING = "delta.enableRowTracking";
  public static final String APPEND_ONLY = "delta.appendOnly";

  private static final String FEATURE = "delta.feature.";

  /**
   * A kind of value.
   *
   * @param spelling returns the canonical one, or throws
   */
  private record Kind(String expected, UnaryOperator<String> spelling) {}

  /**
   * A property that we know.
   *
   * @param isForKernel false if it needs no table feature, and Kernel refuses it only because it
   *     has no use for it
   */
  private record Property(String key, Kind kind, boolean isForKernel) {}

  private static final Map<String, Property> KNOWN = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  static {
    Kind flag = oneOf("true", "false");
    var interval = new Kind("a time such as '30 days'", TableProperties::interval);
    know(
        true,
        flag,
        "appendOnly",
        "enableChangeDataFeed",
        "enableDeletionVectors",
        "enableTypeWidening",
        "enableRowTracking",
        "enableExpiredLogCleanup",
        "enableInCommitTimestamps",
        "enableVariantShredding",
        "enableIcebergCompatV2",
        "enableIcebergCompatV3",
        "enableIcebergWriterCompatV1",
        "enableIcebergWriterCompatV3",
        "checkpoint.writeStatsAsJson",
        "checkpoint.writeStatsAsStruct");
    know(
        false,
        flag,
        "autoOptimize.optimizeWrite",
        "tuneFileSizesForRewrites",
        "randomizeFilePrefixes");
    // Only Databricks knows the other words for "on", and Spark fails over them.
    know(
        false,
        new Kind(
            flag.expected(),
            text -> text.matches("(?i)auto|legacy") ? "true" : flag.spelling().apply(text)),
        "autoOptimize.autoCompact");
    know(true, interval, "logRetentionDuration", "deletedFileRetentionDuration");
    know(false, interval, "setTransactionRetentionDuration", "checkpointRetentionDuration");
    know(true, atLeast(1), "checkpointInterval");
    know(true, atLeast(-1), "dataSkippingNumIndexedCols");
    know(false, atLeast(1), "randomPrefixLength");
    know(true, oneOf("none", "name", "id"), "columnMapping.mode");
    know(true, oneOf("classic", "v2"), "checkpointPolicy");
    know(
        true,
        new Kind("a codec", text -> text.toLowerCase(Locale.ROOT)),
        "parquet.compression.codec");
    know(
        true,
        new Kind("a list", text -> String.join(",", SinkOptions.items(text))),
        "dataSkippingStatsColumns",
        "universalFormat.enabledFormats");
    know(false, oneOf("Serializable", "WriteSerializable"), "isolationLevel");
    know(
        false,
        new Kind("a size such as '128 mb'", text -> Long.toString(MemorySize.parseBytes(text))),
        "targetFileSize");
  }

  private TableProperties() {}

  private static void know(boolean isForKernel, Kind kind, String... names) {
    Stream.of(names)
        .map(name -> "delta." + name)
        .forEach(key -> KNOWN.put(key, new Property(key, kind, isForKernel)));
  }

  private static Kind oneOf(String... words) {
    return new Kind(
        String.join(" or ", words),
        text ->
            Stream.of(words)
                .filter(text::equalsIgnoreCase)
                .findAny()
                .orElseThrow(IllegalArgumentException::new));
  }

  private static Kind atLeast(int least) {
    return new Kind(
        "a whole number from " + least + " on",
        text -> {
          int number = Integer.parseInt(text);
          checkArgument(number >= least);
          return Integer.toString(number);
        });
  }

  /** delta-rs takes any form but {@code interval N UNIT} for the default. */
  private static String interval(String text) {
    long millis = KernelInternals.intervalMillis(text);
    checkArgument(millis >= 0);
    TimeUnit unit =
        Stream.of(TimeUnit.DAYS, TimeUnit.HOURS, TimeUnit.MINUTES, TimeUnit.SECONDS)
            .filter(candidate -> millis % candidate.toMillis(1) == 0)
            .findFirst()
            .orElse(TimeUnit.MILLISECONDS);
    return "interval " + millis / unit.toMillis(1) + " " + unit.name().toLowerCase(Locale.ROOT);
  }

  /** Returns properties in their canonical spelling, and reports those that a table cannot have. */
  public static Map<String, String> canonical(
      Map<String, String> typed, Consumer<String> problems) {
    Map<String, String> canonical = new HashMap<>();
    typed.forEach((key, value) -> {
      Property known = KNOWN.get(key);
      Map.Entry<String, String> property;
      if (known != null) {
        try {
          property = Map.entry(known.key(), known.kind().spelling().apply(value));
        } catch (IllegalArgumentException | ArithmeticException e) {
          problems.accept("option '" + key + "' must be " + known.kind().expected() + ".");
          return;
        }
      } else if (key.regionMatches(true, 0, FEATURE, 0, FEATURE.length())) {
        property =
            Map.entry(FEATURE + key.substring(FEATURE.length()), value.toLowerCase(Locale.ROOT));
      } else {
        property = Map.entry(key, value);
      }
      try {
        KernelInternals.validateProperties(select(Map.ofEntries(property), true));
        canonical.put(property.getKey(), property.getValue());
      } catch (KernelException | IllegalArgumentException e) {
        problems.accept("option '" + key + "' cannot be set on a new table. " + e.getMessage());
      }
    });
    UnsupportedFeatures.unsupportedExport(canonical)
        .ifPresent(problem -> problems.accept("a new table would have " + problem));
    return canonical;
  }

  /** Returns whether a table has a property, or the feature that it stands for. */
  static boolean has(Snapshot table, String key, String value) {
    return key.startsWith(FEATURE)
        ? KernelInternals.features(table).stream()
            .anyMatch(key.substring(FEATURE.length())::equalsIgnoreCase)
        : value.equals(table.getTableProperties().get(key));
  }

  /** Returns the properties that Kernel takes, or the others. */
  static Map<String, String> select(Map<String, String> properties, boolean forKernel) {
    Map<String, String> selected = new HashMap<>(properties);
    selected
        .keySet()
        .removeIf(key ->
            Optional.ofNullable(KNOWN.get(key)).map(Property::isForKernel).orElse(true)
                != forKernel);
    return selected;
  }
}
