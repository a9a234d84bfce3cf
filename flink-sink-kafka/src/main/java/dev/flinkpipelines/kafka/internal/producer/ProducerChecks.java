package dev.flinkpipelines.kafka.internal.producer;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.File;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * Checks {@code kafka.*} options against the client's own definitions. No message quotes a value.
 */
public final class ProducerChecks {
  private static final Map<String, String> REFUSED =
      Map.of(
          "key.serializer", "keys are always sent as bytes",
          "value.serializer", "values are always sent as bytes; see 'value.format'",
          "transactional.id",
              "the sink names its transactions; set 'deliveryGuarantee' to exactly-once");
  private static final Pattern SERVER =
      Pattern.compile("(\\w+://)?(\\[[\\w:.%]+]|[\\w.-]+):\\d{1,5}");

  private ProducerChecks() {}

  public static void check(SinkOptions options, Consumer<String> problems) {
    Map<String, String> given = ProducerSettings.given(options);
    // Only a plug-in can make use of a key that the client does not know.
    boolean hasPlugIn =
        given.entrySet().stream()
            .anyMatch(entry ->
                entry.getKey().matches(".*\\.(class|classes|reporters|providers)")
                    && !entry.getValue().startsWith("org.apache.kafka."));
    for (String option : options.keys()) {
      if (option.toLowerCase(Locale.ROOT).startsWith("kafka.")) {
        String key = ProducerSettings.producerKey(option);
        checkKey(key, hasPlugIn)
            .or(() -> Optional.ofNullable(given.get(key)).flatMap(value -> checkValue(key, value)))
            .ifPresent(problems);
      }
    }
    if (options
            .find(KafkaOptions.GUARANTEE)
            .equals(Optional.of(KafkaOptions.Guarantee.EXACTLY_ONCE))
        && !ProducerSettings.isIdempotent(given)) {
      problems.accept("exactly-once needs 'kafka.acks' all and 'kafka.enable.idempotence' true.");
    }
  }

  private static Optional<String> checkKey(String key, boolean hasPlugIn) {
    if (REFUSED.containsKey(key)) {
      return Optional.of("option 'kafka." + key + "' is not allowed: " + REFUSED.get(key) + ".");
    } else if (ProducerConfig.configNames().contains(key)
        || ConsumerConfig.configNames().contains(key)) {
      return Optional.empty();
    }
    Optional<String> nearest = Names.nearest(key, ProducerConfig.configNames());
    return nearest.isEmpty() && hasPlugIn
        ? Optional.empty()
        : Optional.of(
            "unknown option 'kafka."
                + key
                + "'."
                + nearest.map(name -> " Did you mean 'kafka." + name + "'?").orElse(""));
  }

  private static Optional<String> checkValue(String key, String value) {
    String problem = null;
    if (value.contains("{{secrets/")) {
      problem =
          "refers to a Databricks secret. Write ${env:NAME} or ${file:PATH} as the whole value.";
    } else if (key.endsWith(".location")
        && value.matches("(/dbfs/|dbfs:|/Volumes/|abfss://|s3a?://|gs://).*")
        && !new File(value).exists()) {
      problem =
          "names a file that only Databricks can open. Put it on each TaskManager and give that"
              + " path.";
    } else if (key.equals("acks") && value.equals("0")) {
      problem = "is 0, which loses records without a word. Use all.";
    } else if (key.equals("bootstrap.servers")
        && !Arrays.stream(value.split(","))
            .map(String::strip)
            .allMatch(server -> SERVER.matcher(server).matches())) {
      problem = "must be host:port, or several of them separated by commas.";
    } else if (key.equals("sasl.jaas.config")) {
      problem = checkJaas(value);
    } else if (ProducerConfig.configNames().contains(key)) {
      problem =
          checkDefinition(requireNonNull(ProducerConfig.configDef().configKeys().get(key)), value);
    }
    return Optional.ofNullable(problem).map(text -> "option 'kafka." + key + "' " + text);
  }

  private static @Nullable String checkDefinition(ConfigDef.ConfigKey definition, String value) {
    try {
      Object parsed = ConfigDef.parseType(definition.name, value, definition.type);
      if (definition.validator != null) {
        definition.validator.ensureValid(definition.name, parsed);
      }
      return null;
    } catch (ConfigException _) {
      String allowed = Objects.toString(definition.validator, "");
      return definition.type == ConfigDef.Type.CLASS
          ? "names a class that is not on the class path."
          : "must be of type "
              + definition.type.name().toLowerCase(Locale.ROOT)
              + (allowed.isEmpty() ? "" : ", within " + allowed)
              + ".";
    }
  }

  private static @Nullable String checkJaas(String line) {
    Optional<String> module = JaasLine.loginModule(line);
    if (module.isEmpty()) {
      return "is not a JAAS line. It must read: <login module> required key=\"value\" ...; with a"
          + " semicolon at the end, and \\\\ and \\\" for a backslash and a quote.";
    }
    try {
      Class.forName(module.get(), false, Thread.currentThread().getContextClassLoader());
      return null;
    } catch (ClassNotFoundException e) {
      return "names a login module that is not on the class path.";
    }
  }
}
