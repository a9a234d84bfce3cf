package dev.flinkpipelines.kafka.internal.producer;

import java.util.Map;
import java.util.Optional;

/**
 * What a format built on the Kafka sink derives from its own options. The user's {@code kafka.*}
 * and {@code topic} options override it.
 *
 * @param producerSettings by Kafka's own keys; a value need not be a string
 */
public record Endpoint(
    Map<String, Object> producerSettings, Optional<String> topic, boolean isEventHubs) {
  /** Leaves out the settings, which may be secret. */
  @Override
  public String toString() {
    return "Endpoint" + producerSettings.keySet();
  }
}
