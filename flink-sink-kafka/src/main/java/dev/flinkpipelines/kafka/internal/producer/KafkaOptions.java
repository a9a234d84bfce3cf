package dev.flinkpipelines.kafka.internal.producer;

import static dev.flinkpipelines.spi.SinkOptions.text;

import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.spi.SinkOptions;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;

/** The options of format {@code kafka}. Those that formats built on it need are public. */
public final class KafkaOptions {
  /** Where a record's value comes from. */
  public enum ValueFormat {
    RAW,
    JSON;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Flink's own enum also has {@code none}, which can lose rows. */
  public enum Guarantee {
    AT_LEAST_ONCE,
    EXACTLY_ONCE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  public static final ConfigOption<String> SERVERS =
      text("kafka.bootstrap.servers", "The brokers, as `host:port`, separated by commas.");
  public static final ConfigOption<String> TOPIC =
      text("topic", "The topic. It overrides a `topic` column.");
  public static final ConfigOption<ValueFormat> VALUE_FORMAT =
      ConfigOptions.key("value.format")
          .enumType(ValueFormat.class)
          .defaultValue(ValueFormat.RAW)
          .withDescription("`raw` sends the `value` column. `json` sends the whole row.");
  public static final ConfigOption<String> KEY_COLUMNS =
      text(
          "key.columns",
          "The columns that make the key, separated by commas. One is sent as text, several as a"
              + " JSON object.");
  public static final ConfigOption<String> HEADER_COLUMNS =
      text("headers.columns", "The columns that make the headers, separated by commas.");
  public static final ConfigOption<String> TOPIC_COLUMN =
      text("topic.column", "The column that names each record's topic, in place of `topic`.");
  public static final ConfigOption<String> PARTITION_COLUMN =
      text("partition.column", "The column of integers that gives each record's partition.");

  /** The options that name columns. */
  public static final List<ConfigOption<String>> COLUMNS =
      List.of(KEY_COLUMNS, HEADER_COLUMNS, TOPIC_COLUMN, PARTITION_COLUMN);

  public static final ConfigOption<Guarantee> GUARANTEE =
      ConfigOptions.key("deliveryGuarantee")
          .enumType(Guarantee.class)
          .defaultValue(Guarantee.AT_LEAST_ONCE)
          .withDescription(
              "`at-least-once` or `exactly-once`. Update flows to Kafka default to the second.");
  public static final ConfigOption<Boolean> ALLOW_TRANSACTION_LOSS =
      ConfigOptions.key("allowTransactionLoss")
          .booleanType()
          .defaultValue(false)
          .withDescription(
              "Go on when a transaction has expired or was fenced. Its rows are then missing.");
  static final ConfigOption<Duration> CONNECT_TIMEOUT =
      ConfigOptions.key("connectTimeout")
          .durationType()
          .defaultValue(Duration.ofSeconds(20))
          .withDescription("How long a starting job waits for the brokers and the topic.");
  public static final ConfigOption<String> PRODUCER =
      text("kafka.*", "Producer settings. Those of consumers are ignored.");
  public static final ConfigOption<String> SERVICE_CREDENTIAL =
      text("databricks.serviceCredential", "Refused: it works only inside Databricks.");

  /** Spark's other Kafka options, which come along when one map serves both reading and writing. */
  private static final Stream<String> IGNORED =
      Stream.of(
          "includeHeaders",
          "subscribe",
          "startingOffsets",
          "failOnDataLoss",
          "maxOffsetsPerTrigger",
          "minPartitions",
          "groupIdPrefix",
          "subscribePattern",
          "startingTimestamp");

  public static final List<ConfigOption<?>> ALL =
      Stream.<ConfigOption<?>>concat(
              Stream.of(
                  SERVERS,
                  TOPIC,
                  VALUE_FORMAT,
                  KEY_COLUMNS,
                  HEADER_COLUMNS,
                  TOPIC_COLUMN,
                  PARTITION_COLUMN,
                  GUARANTEE,
                  ALLOW_TRANSACTION_LOSS,
                  CommitProtocol.ALLOW_REWIND,
                  CONNECT_TIMEOUT,
                  PRODUCER,
                  SERVICE_CREDENTIAL),
              IGNORED.map(key -> text(key, "Accepted and ignored.")))
          .toList();

  private KafkaOptions() {}

  public static boolean isTopicName(String topic) {
    return topic.matches("[a-zA-Z0-9._-]{1,249}") && !topic.matches("\\.\\.?");
  }

  public static boolean isExactlyOnce(SinkOptions options) {
    return options.get(GUARANTEE) == Guarantee.EXACTLY_ONCE;
  }
}
