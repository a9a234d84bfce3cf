package dev.flinkpipelines.eventhubs.internal;

import static dev.flinkpipelines.eventhubs.internal.EventHubsOptions.AUTHORITY;
import static dev.flinkpipelines.eventhubs.internal.EventHubsOptions.CLIENT_ID;
import static dev.flinkpipelines.eventhubs.internal.EventHubsOptions.CLIENT_SECRET;
import static dev.flinkpipelines.eventhubs.internal.EventHubsOptions.CONNECTION_STRING;
import static dev.flinkpipelines.eventhubs.internal.EventHubsOptions.NAMESPACE;
import static dev.flinkpipelines.eventhubs.internal.EventHubsOptions.TENANT_ID;
import static dev.flinkpipelines.eventhubs.internal.EventHubsOptions.TIER;

import dev.flinkpipelines.eventhubs.TokenSupplier;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.kafka.internal.KafkaFormat;
import dev.flinkpipelines.kafka.internal.producer.Endpoint;
import dev.flinkpipelines.kafka.internal.producer.KafkaOptions;
import dev.flinkpipelines.kafka.internal.producer.Serializers;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.jspecify.annotations.Nullable;

/** Format {@code eventhubs}. Found by {@link ServiceLoader}. */
public final class EventHubsFormat extends KafkaFormat {
  private static final long serialVersionUID = 1L;

  private final @Nullable TokenSupplier tokens;

  public EventHubsFormat() {
    this(Serializers.NONE, null);
  }

  public EventHubsFormat(Serializers serializers, @Nullable TokenSupplier tokens) {
    super(serializers);
    this.tokens = tokens;
  }

  @Override
  public String name() {
    return "eventhubs";
  }

  @Override
  public List<ConfigOption<?>> options() {
    return Stream.concat(EventHubsOptions.ALL.stream(), super.options().stream()).toList();
  }

  @Override
  public void checkOptions(SinkOptions options, Consumer<String> problems) {
    long entra = Stream.of(TENANT_ID, CLIENT_ID, CLIENT_SECRET).filter(options::has).count();
    long ways =
        Stream.of(options.has(CONNECTION_STRING), entra > 0, tokens != null)
            .filter(given -> given)
            .count();
    if (ways > 1 || (ways == 0 && !options.keys().contains("kafka.sasl.jaas.config"))) {
      problems.accept(
          "sign in one way: with the option 'connectionString', the 'entra.*' options, a token"
              + " supplier, or Kafka's own 'kafka.sasl.*' options.");
    } else if (entra > 0 && entra < 3) {
      problems.accept(
          "Entra ID needs all of 'entra.tenantId', 'entra.clientId' and 'entra.clientSecret'.");
    } else if ((entra > 0 || tokens != null) && !options.has(NAMESPACE)) {
      problems.accept("Entra ID needs the option 'namespace'.");
    } else if (ways == 0 && !options.has(KafkaOptions.SERVERS)) {
      problems.accept("Kafka's own sign-in needs the option 'kafka.bootstrap.servers'.");
    }
    if (options
        .find(AUTHORITY)
        .filter(
            uri -> !uri.matches("https://[\\w.:/-]+|http://(localhost|127\\.0\\.0\\.1)(:\\d+)?/?"))
        .isPresent()) {
      problems.accept(
          "option 'entra.authority' must be an https:// address, since the secret is sent to it.");
    }
    checkTier(options, problems);
    super.checkOptions(options, problems);
  }

  private static void checkTier(SinkOptions options, Consumer<String> problems) {
    EventHubsOptions.Tier tier = options.find(TIER).orElse(EventHubsOptions.Tier.UNKNOWN);
    if (tier == EventHubsOptions.Tier.BASIC) {
      problems.accept("the Basic tier has no Kafka endpoint. Use the Standard tier or above.");
    } else if (tier == EventHubsOptions.Tier.STANDARD) {
      if (options
          .find(KafkaOptions.GUARANTEE)
          .equals(Optional.of(KafkaOptions.Guarantee.EXACTLY_ONCE))) {
        problems.accept(
            "exactly-once needs transactions, which the Standard tier lacks. Use Premium or"
                + " Dedicated, or at-least-once.");
      }
      if (options.under(KafkaOptions.PRODUCER).entrySet().stream()
          .anyMatch(entry ->
              entry.getKey().equalsIgnoreCase("kafka.compression.type")
                  && entry.getValue().equalsIgnoreCase("gzip"))) {
        problems.accept(
            "the Standard tier takes no compression. Use Premium or Dedicated, or remove"
                + " 'kafka.compression.type'.");
      }
    }
  }

  @Override
  protected Endpoint endpoint(SinkOptions options) {
    Optional<ConnectionString> connection =
        options.find(CONNECTION_STRING).map(ConnectionString::parse);
    if (connection.isPresent()) {
      Optional<String> hub = connection.get().entityPath();
      if (hub.isPresent()
          && options
              .find(KafkaOptions.TOPIC)
              .filter(topic -> !topic.equalsIgnoreCase(hub.get()))
              .isPresent()) {
        throw new PipelineException(
            Problem.ofOption(
                "topic",
                "differs from the EntityPath of the connection string, which is valid for that hub"
                    + " alone."));
      }
      return new Endpoint(connection.get().producerSettings(), hub, true);
    }
    Optional<String> host = options.find(NAMESPACE).map(EventHubsFormat::host);
    Optional<TokenSupplier> supplier = Optional.ofNullable(tokens).or(() -> clientSecret(options));
    return new Endpoint(
        host.isPresent() && supplier.isPresent()
            ? TokenCallback.producerSettings(host.get(), supplier.get())
            : Map.of(),
        Optional.empty(),
        true);
  }

  @Override
  protected boolean namesTopic(SinkOptions options) {
    try {
      return super.namesTopic(options)
          || (options.has(CONNECTION_STRING)
              && options
                  .find(CONNECTION_STRING)
                  .map(text -> ConnectionString.parse(text).entityPath().isPresent())
                  .orElse(true));
    } catch (PipelineException reportedWithTheOptions) {
      return true;
    }
  }

  private static Optional<TokenSupplier> clientSecret(SinkOptions options) {
    return Stream.of(AUTHORITY, TENANT_ID, CLIENT_ID, CLIENT_SECRET)
            .allMatch(option -> options.find(option).isPresent())
        ? Optional.of(
            new ClientSecretTokens(
                options.get(AUTHORITY),
                options.get(TENANT_ID),
                options.get(CLIENT_ID),
                options.get(CLIENT_SECRET)))
        : Optional.empty();
  }

  private static String host(String namespace) {
    Matcher host =
        Pattern.compile("(?:\\w+://)?([A-Za-z0-9.-]{1,253})(?::\\d+)?/?").matcher(namespace);
    if (!host.matches()) {
      throw new PipelineException(
          Problem.ofOption(
              "namespace", "must be a name or a host such as example.servicebus.windows.net."));
    }
    return host.group(1).contains(".") ? host.group(1) : host.group(1) + ".servicebus.windows.net";
  }
}
