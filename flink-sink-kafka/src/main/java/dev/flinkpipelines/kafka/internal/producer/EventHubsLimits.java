package dev.flinkpipelines.kafka.internal.producer;

import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * What Azure Event Hubs asks of a Kafka producer. It lives here because pipelines often point the
 * plain {@code kafka} format at Event Hubs.
 */
public final class EventHubsLimits {
  /** Microsoft's recommendations. Azure drops an idle connection without a word at 240 s. */
  static final Map<String, String> DEFAULTS =
      Map.of(
          "max.request.size", "1000000",
          "request.timeout.ms", "60000",
          "connections.max.idle.ms", "180000",
          "metadata.max.age.ms", "180000",
          "metadata.max.idle.ms", "180000");

  private static final Pattern HOST =
      Pattern.compile(
          "(?i)\\.servicebus\\.(windows\\.net|chinacloudapi\\.cn|usgovcloudapi\\.net|cloudapi\\.de|fabric\\.microsoft\\.com)\\.?:");

  private EventHubsLimits() {}

  /** Recognises the service by its host or, behind a private name, by its way of signing in. */
  static boolean applyTo(Map<String, Object> settings) {
    return HOST.matcher(String.valueOf(settings.get("bootstrap.servers"))).find()
        || String.valueOf(settings.get("sasl.jaas.config")).contains("\"$ConnectionString\"");
  }

  public static void check(Map<String, Object> settings, Consumer<String> problems) {
    within(
        settings,
        "max.request.size",
        0,
        1_046_528,
        "closes the connection on a larger request",
        problems);
    within(
        settings,
        "batch.size",
        0,
        1_000_000,
        "closes the connection on a larger request",
        problems);
    within(
        settings,
        "request.timeout.ms",
        20_000,
        Long.MAX_VALUE,
        "delays its replies when it throttles",
        problems);
    within(
        settings,
        "connections.max.idle.ms",
        0,
        239_999,
        "drops idle connections without notice",
        problems);
    within(
        settings, "transaction.timeout.ms", 0, 900_000, "allows no longer transactions", problems);
    if (!String.valueOf(settings.getOrDefault("compression.type", "none")).matches("none|gzip")) {
      problems.accept(
          "option 'kafka.compression.type' must be none or gzip: Event Hubs takes only gzip, and"
              + " only on the Premium and Dedicated tiers.");
    }
  }

  private static void within(
      Map<String, Object> settings,
      String key,
      long min,
      long max,
      String reason,
      Consumer<String> problems) {
    String text = String.valueOf(settings.get(key));
    if (text.matches("-?\\d{1,18}") && (Long.parseLong(text) < min || Long.parseLong(text) > max)) {
      problems.accept(
          "option 'kafka.%s' must be %s: Event Hubs %s."
              .formatted(key, min > 0 ? "at least " + min : "from 0 to " + max, reason));
    }
  }
}
