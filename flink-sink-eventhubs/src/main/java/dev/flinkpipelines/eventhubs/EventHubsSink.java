package dev.flinkpipelines.eventhubs;

import dev.flinkpipelines.eventhubs.internal.EventHubsFormat;
import dev.flinkpipelines.eventhubs.internal.EventHubsOptions;
import dev.flinkpipelines.kafka.RecordSinkBuilder;
import dev.flinkpipelines.kafka.internal.producer.Serializers;
import dev.flinkpipelines.spi.SinkFormat;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.jspecify.annotations.Nullable;

/** Builds a sink of format {@code eventhubs}. {@code docs/event-hubs.md} describes each option. */
public final class EventHubsSink extends RecordSinkBuilder<EventHubsSink> {
  private @Nullable TokenSupplier tokens;

  private EventHubsSink() {}

  /** Starts a sink that signs in with a shared access key. */
  public static EventHubsSink connectionString(String connectionString) {
    return new EventHubsSink().set(EventHubsOptions.CONNECTION_STRING, connectionString);
  }

  /** Starts a sink that signs in with Entra ID, by {@link #clientSecret} or {@link #tokens}. */
  public static EventHubsSink namespace(String namespace) {
    return new EventHubsSink().set(EventHubsOptions.NAMESPACE, namespace);
  }

  public EventHubsSink clientSecret(String tenantId, String clientId, String secret) {
    return set(EventHubsOptions.TENANT_ID, tenantId)
        .set(EventHubsOptions.CLIENT_ID, clientId)
        .set(EventHubsOptions.CLIENT_SECRET, secret);
  }

  public EventHubsSink tokens(TokenSupplier supplier) {
    tokens = supplier;
    return this;
  }

  @Override
  protected SinkFormat format(
      @Nullable SerializationSchema<?> key, @Nullable SerializationSchema<?> value) {
    return new EventHubsFormat(new Serializers(key, value), tokens);
  }
}
