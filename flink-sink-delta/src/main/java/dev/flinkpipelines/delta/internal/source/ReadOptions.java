package dev.flinkpipelines.delta.internal.source;

import static dev.flinkpipelines.spi.SinkOptions.text;

import dev.flinkpipelines.delta.internal.table.TableAddress;
import dev.flinkpipelines.delta.internal.table.schema.Casts;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.source.Condition;
import dev.flinkpipelines.internal.source.SourceFormat;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.SinkOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;

/**
 * The options of the Delta source, by Spark's names. The SQL connector finds it by {@link
 * ServiceLoader}.
 */
public final class ReadOptions implements SourceFormat {
  static final String LATEST = "latest";

  static final ConfigOption<String> STARTING_VERSION =
      text(
          "startingVersion",
          "Read the commits from this version on, and no snapshot. `latest` means new commits"
              + " only.");
  static final ConfigOption<String> STARTING_TIMESTAMP =
      text("startingTimestamp", "The same, from the first commit at or after this time.");
  static final ConfigOption<String> ENDING_VERSION =
      text(
          "endingVersion",
          "End after this version, or after the one that is `latest` at the start.");
  static final ConfigOption<String> ENDING_TIMESTAMP =
      text("endingTimestamp", "End after the last commit at or before this time.");
  static final ConfigOption<String> VERSION_AS_OF =
      text("versionAsOf", "Read the snapshot of this version, or the `latest`, and end.");
  static final ConfigOption<String> TIMESTAMP_AS_OF =
      text("timestampAsOf", "Read the snapshot that held at this time, and end.");
  static final ConfigOption<Boolean> CHANGE_FEED =
      flag("readChangeFeed", "Read inserts, updates and deletes.");
  static final ConfigOption<Boolean> SKIP_CHANGES =
      flag(
          TableFormat.SKIP_CHANGES,
          "Skip each commit that updates or deletes rows, with the rows that it inserts.");
  static final ConfigOption<Boolean> IGNORE_DELETES =
      flag("ignoreDeletes", "Skip each commit that only removes whole files.");
  static final ConfigOption<Boolean> IGNORE_CHANGES =
      flag(
          "ignoreChanges",
          "Read every file that a commit adds, so that unchanged rows of rewritten files come"
              + " again.");
  static final ConfigOption<Integer> MAX_FILES =
      ConfigOptions.key("maxFilesPerTrigger")
          .intType()
          .defaultValue(1000)
          .withDescription("The most files that are read at once. A reader takes one at a time.");
  static final ConfigOption<MemorySize> MAX_BYTES =
      ConfigOptions.key("maxBytesPerTrigger")
          .memoryType()
          .noDefaultValue()
          .withDescription("The most bytes that are read at once, unless they are one file's.");
  static final ConfigOption<Duration> POLL =
      ConfigOptions.key("pollInterval")
          .durationType()
          .noDefaultValue()
          .withDescription(
              "How often to look for commits. By default every 200 ms on local disk, and else every"
                  + " 2 s.");
  static final ConfigOption<Boolean> FAIL_ON_DATA_LOSS =
      ConfigOptions.key("failOnDataLoss")
          .booleanType()
          .defaultValue(true)
          .withDescription("Only `true` is accepted.");
  static final ConfigOption<Boolean> EVENT_TIME_ORDER =
      flag("withEventTimeOrder", "Accepted and ignored: watermarks wait for the snapshot.");

  /** The options that only the source has. */
  public static final List<ConfigOption<?>> OWN =
      List.of(
          STARTING_VERSION,
          STARTING_TIMESTAMP,
          ENDING_VERSION,
          ENDING_TIMESTAMP,
          VERSION_AS_OF,
          TIMESTAMP_AS_OF,
          CHANGE_FEED,
          SKIP_CHANGES,
          IGNORE_DELETES,
          IGNORE_CHANGES,
          MAX_FILES,
          MAX_BYTES,
          POLL,
          FAIL_ON_DATA_LOSS,
          EVENT_TIME_ORDER);

  private static ConfigOption<Boolean> flag(String key, String description) {
    return ConfigOptions.key(key).booleanType().defaultValue(false).withDescription(description);
  }

  public static SinkOptions parse(Map<String, String> given) {
    return checked(problems -> SinkOptions.parse(new ReadOptions(), given, problems));
  }

  /** Reads the references in this process. */
  static SinkOptions resolve(SinkOptions options) {
    return checked(problems -> options.resolve(new ReadOptions(), problems));
  }

  private static SinkOptions checked(Function<Consumer<String>, SinkOptions> parse) {
    List<String> problems = new ArrayList<>();
    SinkOptions options =
        parse.apply(problem -> problems.add("Cannot read a Delta table: " + problem));
    PipelineException.throwIfAny(problems);
    return options;
  }

  @Override
  public String name() {
    return "delta";
  }

  @Override
  public List<ConfigOption<?>> options() {
    return Stream.concat(TableAddress.ALL.stream(), OWN.stream()).toList();
  }

  @Override
  public void checkOptions(SinkOptions options, Consumer<String> problems) {
    for (List<ConfigOption<String>> rivals :
        List.of(
            List.of(STARTING_VERSION, STARTING_TIMESTAMP, VERSION_AS_OF, TIMESTAMP_AS_OF),
            List.of(ENDING_VERSION, ENDING_TIMESTAMP, VERSION_AS_OF, TIMESTAMP_AS_OF))) {
      List<String> given = rivals.stream().filter(options::has).map(ConfigOption::key).toList();
      if (given.size() > 1) {
        problems.accept("give only one of the options " + Names.quoted(given) + ".");
        break;
      }
    }
    for (ConfigOption<String> version : List.of(STARTING_VERSION, ENDING_VERSION, VERSION_AS_OF)) {
      if (options
          .find(version)
          .filter(text -> !text.matches("(?i)\\d{1,18}|" + LATEST))
          .isPresent()) {
        problems.accept("option '" + version.key() + "' must be a version number or 'latest'.");
      }
    }
    for (ConfigOption<String> time :
        List.of(STARTING_TIMESTAMP, ENDING_TIMESTAMP, TIMESTAMP_AS_OF)) {
      try {
        var _ = millis(options, time);
      } catch (PipelineException _) {
        problems.accept(
            "option '"
                + time.key()
                + "' must be a date or time such as 2026-01-31, '2026-01-31 18:00:00' in UTC, or"
                + " 2026-01-31T18:00:00+01:00.");
      }
    }
    if (options.find(CHANGE_FEED).orElse(false)
        && Stream.of(SKIP_CHANGES, IGNORE_DELETES, IGNORE_CHANGES)
            .anyMatch(option -> options.find(option).orElse(false))) {
      problems.accept(
          "option 'readChangeFeed' reads all changes, so it does not go with those that skip or"
              + " ignore some.");
    }
    if (!options.find(FAIL_ON_DATA_LOSS).orElse(true)) {
      problems.accept(
          "option 'failOnDataLoss' must be true. To go on after a gap, start anew with"
              + " 'startingVersion'.");
    }
    options.requirePositive(List.of(MAX_FILES, POLL), problems);
    TableAddress.check(options, problems);
  }

  static Optional<Long> millis(SinkOptions options, ConfigOption<String> time) {
    return options
        .find(time)
        .map(text ->
            ((TimestampData) Casts.parse(text, new LocalZonedTimestampType(), ""))
                .getMillisecond());
  }

  static boolean isAsOf(SinkOptions options) {
    return options.has(VERSION_AS_OF) || options.has(TIMESTAMP_AS_OF);
  }

  /** Returns whether a range of commits has an end that does not depend on when it is read. */
  static boolean fixesEnd(SinkOptions options) {
    return options.has(ENDING_TIMESTAMP)
        || options.find(ENDING_VERSION).filter(text -> !text.equalsIgnoreCase(LATEST)).isPresent();
  }

  static boolean namesEnd(SinkOptions options) {
    return isAsOf(options) || options.has(ENDING_VERSION) || options.has(ENDING_TIMESTAMP);
  }

  @Override
  public boolean givesChanges(SinkOptions options) {
    return options.get(CHANGE_FEED);
  }

  @Override
  public Source<RowData, ?, ?> read(
      SinkOptions options, TypeInformation<RowData> type, Condition filter, boolean mustEnd) {
    return new TableStream<>(options, type, filter, mustEnd);
  }
}
