package dev.flinkpipelines.eventhubs.internal;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.security.plain.PlainLoginModule;

/** An Event Hubs connection string. No message about it quotes any part of it. */
record ConnectionString(String text, String host, Optional<String> entityPath, boolean isEmulator) {
  private static final Pattern ENDPOINT =
      Pattern.compile("(?i)(?:sb|amqps?|https?)://([a-z0-9.-]{1,253})(?::\\d{1,5})?/?");

  static ConnectionString parse(String given) {
    // The portal and .env files often leave quotes around it.
    String text = given.strip().replaceFirst("(?s)^([\"'])(.*)\\1$", "$2");
    Map<String, String> parts = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    StringJoiner tidy = new StringJoiner(";");
    for (String part : text.split(";", -1)) {
      if (part.isBlank()) {
        continue;
      }
      // A key is Base64 and may end in '=', so only the first one separates.
      String[] pair = part.split("=", 2);
      if (pair.length < 2 || parts.put(pair[0].strip(), pair[1].strip()) != null) {
        throw invalid("must be Name=value pairs separated by semicolons, each name once.");
      }
      tidy.add(pair[0].strip() + "=" + pair[1].strip());
    }
    Matcher endpoint = ENDPOINT.matcher(parts.getOrDefault("Endpoint", ""));
    if (!endpoint.matches()) {
      throw invalid("needs Endpoint=sb://<namespace host>/.");
    } else if (parts.containsKey("SharedAccessSignature")) {
      throw invalid(
          "holds a SharedAccessSignature, which Event Hubs does not take over Kafka. Use one with a"
              + " SharedAccessKey, or Entra ID.");
    } else if (parts.getOrDefault("SharedAccessKeyName", "").isEmpty()
        || parts.getOrDefault("SharedAccessKey", "").isEmpty()) {
      throw invalid("needs both SharedAccessKeyName and SharedAccessKey.");
    }
    return new ConnectionString(
        tidy.toString(),
        endpoint.group(1),
        Optional.ofNullable(parts.get("EntityPath")).filter(hub -> !hub.isEmpty()),
        Boolean.parseBoolean(parts.get("UseDevelopmentEmulator")));
  }

  private static PipelineException invalid(String problem) {
    return new PipelineException(Problem.ofOption("connectionString", problem));
  }

  /** A port in the endpoint is the AMQP one, so it does not count. */
  Map<String, Object> producerSettings() {
    String quoted =
        text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n").replace("\r", "\\r");
    return Map.of(
        "bootstrap.servers",
        host + (isEmulator ? ":9092" : ":9093"),
        "security.protocol",
        isEmulator ? "SASL_PLAINTEXT" : "SASL_SSL",
        "sasl.mechanism",
        "PLAIN",
        "sasl.jaas.config",
        PlainLoginModule.class.getName()
            + " required username=\"$ConnectionString\" password=\""
            + quoted
            + "\";");
  }

  @Override
  public String toString() {
    return "ConnectionString[" + host + "]";
  }
}
