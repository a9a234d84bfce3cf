package dev.flinkpipelines;

import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.spi.SinkOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;

/**
 * When a foreach-batch sink cuts batches, in how many shards, and how patient it is with its
 * handler.
 */
public final class BatchSettings {
  public static final ConfigOption<Duration> EVERY =
      ConfigOptions.key("every")
          .durationType()
          .defaultValue(Duration.ofSeconds(5))
          .withDescription("The longest that a row waits for its batch to be cut.");
  public static final ConfigOption<Long> MAX_ROWS =
      ConfigOptions.key("maxRows")
          .longType()
          .noDefaultValue()
          .withDescription("The most rows in a batch.");
  public static final ConfigOption<Integer> RETRIES =
      ConfigOptions.key("retries")
          .intType()
          .noDefaultValue()
          .withDescription(
              "How often a handler that throws is called again before the job fails. By default an"
                  + " outage is waited out.");
  public static final ConfigOption<Duration> TIMEOUT =
      ConfigOptions.key("timeout")
          .durationType()
          .defaultValue(Duration.ofMinutes(5))
          .withDescription(
              "When a call is interrupted and counts as failed. Each such time doubles it for that"
                  + " batch.");
  public static final ConfigOption<MemorySize> MAX_BACKLOG =
      ConfigOptions.key("maxBacklog")
          .memoryType()
          .defaultValue(MemorySize.ofMebiBytes(1024))
          .withDescription(
              "How much checkpointed data may wait for a shard's handler before the flow pauses.");

  public static final ConfigOption<Integer> PARALLELISM =
      ConfigOptions.key("parallelism")
          .intType()
          .defaultValue(1)
          .withDescription(
              "The number of shards, up to 256. Each has its own batches and its own copy of the"
                  + " handler.");

  public static final ConfigOption<String> KEY_BY =
      SinkOptions.text(
          "keyBy",
          "The columns that choose a row's shard. Without them, rows go to the shards in turn.");

  private final Map<String, String> options = new HashMap<>();

  BatchSettings() {}

  /** See {@link #EVERY}. */
  public BatchSettings every(Duration interval) {
    return set(EVERY, interval);
  }

  /** See {@link #MAX_ROWS}. */
  public BatchSettings maxRows(long rows) {
    return set(MAX_ROWS, rows);
  }

  /** See {@link #PARALLELISM}. */
  public BatchSettings parallelism(int shards) {
    return set(PARALLELISM, shards);
  }

  /** See {@link #KEY_BY}. */
  public BatchSettings keyBy(String... columns) {
    return set(KEY_BY, String.join(",", columns));
  }

  /** See {@link #RETRIES}. */
  public BatchSettings retries(int retries) {
    return set(RETRIES, retries);
  }

  /** See {@link #TIMEOUT}. */
  public BatchSettings timeout(Duration timeout) {
    return set(TIMEOUT, timeout);
  }

  /** See {@link #MAX_BACKLOG}. */
  public BatchSettings maxBacklog(MemorySize size) {
    return set(MAX_BACKLOG, size);
  }

  /**
   * Lets a run start from a snapshot that is older than the last handled batch. The stream id
   * changes if the rewind is used.
   */
  public BatchSettings allowRewind() {
    return set(CommitProtocol.ALLOW_REWIND, true);
  }

  Map<String, String> options() {
    return options;
  }

  private <V> BatchSettings set(ConfigOption<V> option, V value) {
    options.put(option.key(), SinkOptions.spell(value));
    return this;
  }
}
