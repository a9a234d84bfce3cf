package dev.flinkpipelines.eventhubs.internal;

import static dev.flinkpipelines.spi.SinkOptions.text;

import java.util.List;
import java.util.Locale;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;

/** The options that format {@code eventhubs} has besides Kafka's. */
public final class EventHubsOptions {
  /** The pricing tiers, which differ in what the Kafka endpoint can do. */
  enum Tier {
    UNKNOWN,
    BASIC,
    STANDARD,
    PREMIUM,
    DEDICATED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public static final ConfigOption<String> CONNECTION_STRING =
      text("connectionString", "The connection string. Its `EntityPath`, if any, is the topic.");
  public static final ConfigOption<String> NAMESPACE =
      text(
          "namespace",
          "For Entra ID: the namespace's host, or its name alone in the public cloud.");
  public static final ConfigOption<String> TENANT_ID =
      text("entra.tenantId", "The tenant of the application that signs in.");
  public static final ConfigOption<String> CLIENT_ID =
      text("entra.clientId", "The application's id.");
  public static final ConfigOption<String> CLIENT_SECRET =
      text("entra.clientSecret", "The application's secret.");
  static final ConfigOption<String> AUTHORITY =
      ConfigOptions.key("entra.authority")
          .stringType()
          .defaultValue("https://login.microsoftonline.com")
          .withDescription("The sign-in service. Sovereign clouds have their own.");
  static final ConfigOption<Tier> TIER =
      ConfigOptions.key("tier")
          .enumType(Tier.class)
          .defaultValue(Tier.UNKNOWN)
          .withDescription(
              "The namespace's tier. If given, options that it cannot honour are refused before"
                  + " submission.");

  static final List<ConfigOption<?>> ALL =
      List.of(CONNECTION_STRING, NAMESPACE, TENANT_ID, CLIENT_ID, CLIENT_SECRET, AUTHORITY, TIER);

  private EventHubsOptions() {}
}
