package dev.flinkpipelines.delta.internal.source;

import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.log.Ownership;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.source.TableFeed;
import dev.flinkpipelines.spi.SinkOptions;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.ConfigOption;

/** The versions that a source's options name. */
record Versions(SourceTable table, SinkOptions options, Snapshot latest) {
  Versions(SourceTable table) throws IOException {
    this(table, table.options(), table.latest());
  }

  /**
   * Returns where a source without state begins and ends.
   *
   * @param createdMillis what {@code latest} is as of, so that a restart before the first
   *     checkpoint skips nothing
   */
  Bookmark start(boolean isBounded, long createdMillis) throws IOException {
    TableFeed feed = table.feed();
    boolean isFromNow =
        feed == null
            ? options
                .find(ReadOptions.STARTING_VERSION)
                .filter(ReadOptions.LATEST::equalsIgnoreCase)
                .isPresent()
            : feed.isFromNow() && !Ownership.generation(latest).equals(feed.claim().stamp());
    Optional<Long> firstCommit = isFromNow ? Optional.of(firstAfter(createdMillis)) : firstCommit();
    long end = isBounded ? end() : Bookmark.NO_END;
    long first = firstCommit.orElse(Math.min(end, latest.getVersion()));
    if (first - 1 > end) {
      throw new PipelineException(
          "it is to start at version %d, after its end at %d.".formatted(first, end));
    }
    return new Bookmark(
        KernelInternals.tableId(latest),
        options.get(ReadOptions.CHANGE_FEED),
        first,
        firstCommit.isEmpty(),
        null,
        end,
        ReadSchema.physicalNames(
            TableLayout.of(
                snapshotNear(
                    firstCommit.isPresent() && options.get(ReadOptions.CHANGE_FEED)
                        ? Math.max(0, first - 1)
                        : first))),
        List.of(),
        table.feed() == null ? "" : Ownership.generation(latest));
  }

  /**
   * A change feed's first deletes are from the version before it. The log may hold a commit, but
   * not the checkpoint that its snapshot needs.
   */
  private Snapshot snapshotNear(long version) throws IOException {
    try {
      return table.at(Math.min(version, latest.getVersion()));
    } catch (PipelineException _) {
      return latest;
    }
  }

  private long firstAfter(long millis) {
    Map.Entry<Long, Long> commit = KernelInternals.commitAt(latest, table.engine(), millis);
    return commit.getValue() > millis ? commit.getKey() : commit.getKey() + 1;
  }

  /** Returns the last version of a bounded source. */
  long end() {
    return version(ReadOptions.VERSION_AS_OF, latest.getVersion())
        .or(() -> version(ReadOptions.ENDING_VERSION, latest.getVersion()))
        .or(() -> lastAt(ReadOptions.TIMESTAMP_AS_OF))
        .or(() -> lastAt(ReadOptions.ENDING_TIMESTAMP))
        .orElse(latest.getVersion());
  }

  private Optional<Long> firstCommit() {
    return version(ReadOptions.STARTING_VERSION, latest.getVersion() + 1)
        .or(() ->
            past(ReadOptions.STARTING_TIMESTAMP)
                .map(millis -> {
                  Map.Entry<Long, Long> commit =
                      KernelInternals.commitAt(latest, table.engine(), millis);
                  if (commit.getValue() > millis && commit.getKey() > 0) {
                    throw new PipelineException(
                        "option 'startingTimestamp' is before version %d, the first that its log still holds. Start at that version, or without the option."
                            .formatted(commit.getKey()));
                  }
                  return commit.getValue() < millis ? commit.getKey() + 1 : commit.getKey();
                }));
  }

  private Optional<Long> version(ConfigOption<String> option, long highest) {
    Optional<Long> version =
        options
            .find(option)
            .map(
                text -> text.equalsIgnoreCase(ReadOptions.LATEST) ? highest : Long.parseLong(text));
    if (version.orElse(0L) > highest) {
      throw new PipelineException(
          "option '%s' is after its latest version, %d."
              .formatted(option.key(), latest.getVersion()));
    }
    return version;
  }

  private Optional<Long> lastAt(ConfigOption<String> option) {
    return past(option)
        .map(millis -> {
          Map.Entry<Long, Long> commit = KernelInternals.commitAt(latest, table.engine(), millis);
          if (commit.getValue() > millis) {
            throw new PipelineException(
                "option '%s' is before %s, the time of the first version that its log holds."
                    .formatted(option.key(), Instant.ofEpochMilli(commit.getValue())));
          }
          return commit.getKey();
        });
  }

  /** Which version a time in the future names is not settled yet. */
  private Optional<Long> past(ConfigOption<String> option) {
    Optional<Long> millis = ReadOptions.millis(options, option);
    if (millis.orElse(0L) > System.currentTimeMillis()) {
      throw new PipelineException(
          "option '" + option.key() + "' is in the future. A time without an offset is in UTC.");
    }
    return millis;
  }
}
