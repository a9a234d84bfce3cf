package dev.flinkpipelines.kafka.internal.producer;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.runtime.MemoryShare;
import dev.flinkpipelines.kafka.internal.handshake.OlderHandshake;
import dev.flinkpipelines.spi.SinkOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;

/** The producer's settings: our defaults, then the endpoint's, then the user's. */
public record ProducerSettings(
    Map<String, Object> values, Optional<String> topic, boolean isEventHubs, SinkOptions options) {
  private static final String ALLOWED_URLS = "org.apache.kafka.sasl.oauthbearer.allowed.urls";
  private static final String OUR_URLS = "dev.flinkpipelines.kafka.allowed.urls";

  private static final long MAX_BUFFER_BYTES = 64 << 20;
  private static final String IN_FLIGHT = "max.in.flight.requests.per.connection";

  /** A shorter linger or fewer requests in flight than the client's win only on loopback. */
  private static final Map<String, String> DEFAULTS =
      Map.of(
          "acks", "all",
          "batch.size", "262144",

          // The most that a stock broker and Event Hubs allow. Flink's default is an hour.
          "transaction.timeout.ms", "900000");

  public static ProducerSettings of(SinkOptions options, Endpoint endpoint) {
    Map<String, Object> given = new HashMap<>(endpoint.producerSettings());
    given.putAll(given(options));
    given
        .keySet()
        .removeIf(key ->
            ConsumerConfig.configNames().contains(key)
                && !ProducerConfig.configNames().contains(key));
    boolean isEventHubs = endpoint.isEventHubs() || EventHubsLimits.applyTo(given);
    Map<String, Object> values = new HashMap<>(DEFAULTS);
    if (isEventHubs) {
      values.putAll(EventHubsLimits.DEFAULTS);
    }
    if (!isIdempotent(given)) {
      // Without idempotence, only this keeps a retry from overtaking a later record.
      values.put(IN_FLIGHT, "1");
    }
    values.putAll(given);
    return new ProducerSettings(
        values, options.find(KafkaOptions.TOPIC).or(endpoint::topic), isEventHubs, options);
  }

  /**
   * Returns the user's known settings under Kafka's own keys, with class names as they are here.
   */
  static Map<String, String> given(SinkOptions options) {
    Map<String, String> given = new TreeMap<>();
    options
        .under(KafkaOptions.PRODUCER)
        .forEach((option, value) -> {
          String key = producerKey(option);
          ConfigDef.ConfigKey definition = ProducerConfig.configDef().configKeys().get(key);
          if (definition != null && definition.type == ConfigDef.Type.LIST) {
            value = String.join(",", new LinkedHashSet<>(SinkOptions.items(value)));
          }
          if (key.endsWith(".class")
              || key.endsWith(".classes")
              || key.equals("sasl.jaas.config")) {
            // Only at the start: further on, a JAAS line is the user's own text.
            value =
                value
                    .replaceFirst("^kafkashaded\\.", "")
                    .replaceFirst(
                        "^(org\\.apache\\.kafka\\.common\\.security\\.oauthbearer)\\.secured(\\.OAuthBearerLoginCallbackHandler)$",
                        "$1$2");
          } else if (key.equals("security.protocol") || key.equals("sasl.mechanism")) {
            value = value.toUpperCase(Locale.ROOT);
          } else if (key.equals("compression.type") || key.equals("acks")) {
            value = value.toLowerCase(Locale.ROOT);
          }
          given.put(key, value);
        });
    return given;
  }

  public static boolean isIdempotent(Map<String, ?> settings) {
    return !"1".equals(settings.get("acks"))
        && !"false".equalsIgnoreCase(String.valueOf(settings.get("enable.idempotence")));
  }

  static String producerKey(String option) {
    return option.substring("kafka.".length()).toLowerCase(Locale.ROOT);
  }

  int batchSize() {
    return Integer.parseInt(String.valueOf(values.get("batch.size")));
  }

  public int maxRequestSize() {
    String key = ProducerConfig.MAX_REQUEST_SIZE_CONFIG;
    return Integer.parseInt(
        String.valueOf(
            values.getOrDefault(key, ProducerConfig.configDef().defaultValues().get(key))));
  }

  public ProducerSettings withBatchesUpTo(int bytes) {
    Map<String, Object> capped = new HashMap<>(values);
    capped.put("batch.size", Integer.toString(Math.min(bytes, batchSize())));
    return new ProducerSettings(capped, topic, isEventHubs, options);
  }

  String servers() {
    return String.valueOf(values.get("bootstrap.servers"));
  }

  public Duration transactionTimeout() {
    return Duration.ofMillis(Long.parseLong(String.valueOf(values.get("transaction.timeout.ms"))));
  }

  /**
   * Sizes the producer's buffer by a quarter of what the JVM's other writers leave, unless the user
   * has. The producer fills it whenever the brokers are slow.
   */
  public ProducerSettings withBufferFrom(MemoryShare memory) {
    long largest = 2L * Math.max(batchSize(), maxRequestSize());
    Map<String, Object> sized = new HashMap<>(values);
    sized.putIfAbsent(
        "buffer.memory",
        Long.toString(Math.max(largest, Math.min(memory.allowance() / 4, MAX_BUFFER_BYTES))));
    memory.hold(Long.parseLong(String.valueOf(sized.get("buffer.memory"))));
    return new ProducerSettings(sized, topic, isEventHubs, options);
  }

  public void requireTransactionsOutlast(Duration checkpointInterval) {
    long timeout = transactionTimeout().toMillis();
    if (timeout <= checkpointInterval.toMillis()) {
      throw new PipelineException(
          "its transactions would expire after %d ms, before a checkpoint (every %d ms) commits them. Checkpoint more often, or raise 'kafka.transaction.timeout.ms'."
              .formatted(timeout, checkpointInterval.toMillis()));
    }
  }

  /** Returns the settings for a client that is about to connect. */
  public Properties toProperties() {
    if (values.get("sasl.oauthbearer.token.endpoint.url") instanceof String url
        && url.matches("https?://[^,]+")) {
      allowTokenEndpoint(url);
    }
    var properties = new Properties();
    properties.putAll(values);
    if (isEventHubs) {
      OlderHandshake.install(properties);
    }
    return properties;
  }

  /** Kafka 4 calls only the URLs in a JVM property. A list that the cluster's owner set stands. */
  private static void allowTokenEndpoint(String url) {
    Properties system = System.getProperties();
    synchronized (system) {
      String allowed = system.getProperty(ALLOWED_URLS, "");
      if (allowed.equals(system.getProperty(OUR_URLS, ""))
          && !List.of(allowed.split(",")).contains(url)) {
        String extended = allowed.isEmpty() ? url : allowed + "," + url;
        system.setProperty(ALLOWED_URLS, extended);
        system.setProperty(OUR_URLS, extended);
      }
    }
  }

  /** Leaves out the values, which may be secret. */
  @Override
  public String toString() {
    return values.keySet().toString();
  }
}
