package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.kafka.KafkaSink;
import dev.flinkpipelines.testing.local.LocalKafka;
import dev.flinkpipelines.testing.local.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import javax.net.ServerSocketFactory;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.security.scram.ScramLoginModule;

/**
 * One real broker for all tests. Besides a plain listener it has one set up as Event Hubs is: SASL
 * over TLS, the user {@code $ConnectionString}, and tokens from a local endpoint.
 */
final class Broker {
  static final String PASSWORD = "SECRET-pass\"wo\\rd";
  static final String CONNECTION_STRING =
      "Endpoint=sb://localhost/;SharedAccessKeyName=send;SharedAccessKey="
          + PASSWORD
          + "==;EntityPath=hub";
  static final String TRUST_PASSWORD = "SECRET-trust";
  static final Path FOLDER = Rig.temporaryFolder();
  static final Path KEYSTORE = FOLDER.resolve("broker.p12");
  static final int SECURE_PORT = port();

  /** The proxied listener tells clients the proxy's port, so that all their connections pass it. */
  static final int PROXY_PORT = port();

  static final int PROXIED_PORT = port();
  static final LocalKafka KAFKA = start();

  private Broker() {}

  static int port() {
    try {
      return Ports.reserve();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String quote(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  /** Returns the options that reach the TLS listener and trust it. */
  static Map<String, String> tls() {
    return Map.of(
        "kafka.bootstrap.servers",
        "127.0.0.1:" + SECURE_PORT,
        "kafka.ssl.truststore.location",
        KEYSTORE.toString(),
        "kafka.ssl.truststore.password",
        TRUST_PASSWORD,
        "kafka.ssl.truststore.type",
        "PKCS12");
  }

  /** Returns what listens with the broker's certificate. */
  static ServerSocketFactory tlsSockets() throws Exception {
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(
        KeyStore.getInstance(KEYSTORE.toFile(), TRUST_PASSWORD.toCharArray()),
        TRUST_PASSWORD.toCharArray());
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), null, null);
    return context.getServerSocketFactory();
  }

  static String topic(int partitions) {
    return topic(UUID.randomUUID().toString(), partitions, Map.of());
  }

  static String topic(String name, int partitions, Map<String, String> settings) {
    try (Admin admin = KAFKA.admin()) {
      admin
          .createTopics(List.of(new NewTopic(name, partitions, (short) 1).configs(settings)))
          .all()
          .get();
      Rig.eventually(() -> assertThat(admin.listTopics().names().get()).contains(name));
      return name;
    } catch (ExecutionException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static KafkaSink sink(String topic) {
    return KafkaSink.servers(KAFKA.servers()).topic(topic);
  }

  static List<ConsumerRecord<byte[], byte[]>> records(String topic) {
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    KAFKA.read(topic, records::add);
    return records;
  }

  static List<String> values(String topic) {
    return records(topic).stream().map(record -> text(record.value())).toList();
  }

  /**
   * Returns what compaction leaves of a topic: the last value of each key that has no tombstone.
   */
  static Map<String, String> compacted(String topic) {
    Map<String, String> latest = new HashMap<>();
    KAFKA.read(topic, record -> latest.compute(text(record.key()), (_, _) -> text(record.value())));
    return latest;
  }

  static List<Long> numbers(String topic) {
    return values(topic).stream().map(Long::valueOf).sorted().toList();
  }

  static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, UTF_8);
  }

  private static LocalKafka start() {
    try {
      Programs.run(
          Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
          "-genkeypair",
          "-keyalg",
          "EC",
          "-dname",
          "CN=localhost",
          "-ext",
          "SAN=ip:127.0.0.1,dns:localhost",
          "-keystore",
          KEYSTORE.toString(),
          "-storepass",
          TRUST_PASSWORD);
      String users =
          PlainLoginModule.class.getName()
              + " required user_alice="
              + quote(PASSWORD)
              + " user_$ConnectionString="
              + quote(CONNECTION_STRING)
              + ";";
      Map<String, String> settings = new HashMap<>();
      settings.put(
          "listeners",
          "SECURE://127.0.0.1:%d,PROXIED://127.0.0.1:%d".formatted(SECURE_PORT, PROXIED_PORT));
      settings.put(
          "advertised.listeners",
          "SECURE://127.0.0.1:%d,PROXIED://127.0.0.1:%d".formatted(SECURE_PORT, PROXY_PORT));
      settings.put("listener.security.protocol.map", "SECURE:SASL_SSL,PROXIED:SASL_PLAINTEXT");
      settings.put(
          "listener.name.secure.sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-512,OAUTHBEARER");
      settings.put("listener.name.proxied.sasl.enabled.mechanisms", "PLAIN");
      settings.put("listener.name.secure.plain.sasl.jaas.config", users);
      settings.put("listener.name.proxied.plain.sasl.jaas.config", users);
      settings.put(
          "listener.name.secure.scram-sha-512.sasl.jaas.config",
          ScramLoginModule.class.getName() + " required;");
      settings.put(
          "listener.name.secure.oauthbearer.sasl.jaas.config",
          OAuthBearerLoginModule.class.getName()
              + " required unsecuredLoginStringClaim_sub=\"broker\";");
      settings.put(
          "listener.name.secure.oauthbearer.sasl.server.callback.handler.class",
          TokenEndpoint.Validator.class.getName());
      settings.put("listener.name.secure.oauthbearer.connections.max.reauth.ms", "60000");
      settings.putAll(
          Map.of(
              "ssl.keystore.location",
              KEYSTORE.toString(),
              "ssl.keystore.password",
              TRUST_PASSWORD,
              "ssl.keystore.type",
              "PKCS12"));
      settings.put("auto.create.topics.enable", "false");
      // Event Hubs closes the connection on a larger request, and so does this setting.
      settings.put("socket.request.max.bytes", "1046528");
      settings.put("transaction.abort.timed.out.transaction.cleanup.interval.ms", "100");
      var kafka = new LocalKafka(FOLDER.resolve("data"), port(), settings);
      try (Admin admin = kafka.admin()) {
        admin
            .alterUserScramCredentials(
                List.of(
                    new UserScramCredentialUpsertion(
                        "alice",
                        new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096),
                        PASSWORD)))
            .all()
            .get();
        admin.createTopics(List.of(new NewTopic("hub", 2, (short) 1))).all().get();
      }
      return kafka;
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
