package dev.flinkpipelines.custom.internal.async;

import java.time.Duration;
import java.util.List;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;

/** The options of an asynchronous sink. */
public final class AsyncOptions {
  public static final ConfigOption<Integer> MAX_BATCH_SIZE =
      ConfigOptions.key("maxBatchSize")
          .intType()
          .defaultValue(500)
          .withDescription("The most rows in a request.");
  public static final ConfigOption<Integer> MAX_IN_FLIGHT =
      ConfigOptions.key("maxInFlight")
          .intType()
          .defaultValue(8)
          .withDescription("The most requests that a subtask has open. Past it the flow waits.");
  public static final ConfigOption<Duration> LINGER =
      ConfigOptions.key("linger")
          .durationType()
          .defaultValue(Duration.ofMillis(100))
          .withDescription("The longest that a row waits for its request to fill.");
  public static final ConfigOption<Integer> ATTEMPTS =
      ConfigOptions.key("attempts")
          .intType()
          .noDefaultValue()
          .withDescription(
              "How often a request is tried before the job fails. By default an outage is waited"
                  + " out.");
  public static final ConfigOption<MemorySize> MAX_BACKLOG =
      ConfigOptions.key("maxBacklog")
          .memoryType()
          .defaultValue(MemorySize.ofMebiBytes(16))
          .withDescription(
              "The unsent rows that a subtask keeps during an outage before the flow pauses. By"
                  + " default it is less if the heap is short.");
  public static final ConfigOption<Duration> TIMEOUT =
      ConfigOptions.key("timeout")
          .durationType()
          .defaultValue(Duration.ofSeconds(30))
          .withDescription("When an attempt counts as failed.");

  public static final List<ConfigOption<?>> ALL =
      List.of(MAX_BATCH_SIZE, MAX_IN_FLIGHT, LINGER, ATTEMPTS, TIMEOUT, MAX_BACKLOG);

  private AsyncOptions() {}
}
