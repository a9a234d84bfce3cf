package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.eventhubs.EventHubsSink;
import dev.flinkpipelines.eventhubs.TokenSupplier;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.util.InstantiationUtil;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** TLS and SASL for Kafka and Event Hubs. Every secret here contains SECRET, and none may show. */
class SignInITCase {
  @RegisterExtension final Rig rig = new Rig();
  @RegisterExtension final SecretWatch secrets = new SecretWatch();
  @AutoClose private final TokenEndpoint endpoint = new TokenEndpoint();
  private final String topic = Broker.topic(1);
  private final Map<String, String> options = new HashMap<>(Broker.tls());

  SignInITCase() throws IOException {}

  private void send(String format, String value) throws Exception {
    rig.define().createSink("out", format, options);
    rig.pipeline.appendFlow("rows", "out", rig.env.fromData(value));
    secrets.run(rig.pipeline.storage(rig.path(UUID.randomUUID().toString())), rig.env);
  }

  private void sasl(String mechanism, Class<?> module, String password) {
    options.putAll(
        Map.of(
            "topic",
            topic,
            "kafka.security.protocol",
            "SASL_SSL",
            "kafka.sasl.mechanism",
            mechanism,
            "kafka.sasl.jaas.config",
            module.getName()
                + " required username=\"alice\" password="
                + Broker.quote(password)
                + ";"));
  }

  private void entra(String secret) {
    options.putAll(
        Map.of(
            "topic",
            topic,
            "namespace",
            "ns.example",
            "entra.tenantId",
            "tenant",
            "entra.clientId",
            "app",
            "entra.clientSecret",
            secret,
            "entra.authority",
            endpoint.uri()));
  }

  @Test
  void plainAndScramWorkAndAWrongPasswordIsOneClearError() throws Exception {
    for (Map.Entry<String, Class<?>> way :
        Map.<String, Class<?>>of(
                "PLAIN", PlainLoginModule.class, "scram-sha-512", ScramLoginModule.class)
            .entrySet()) {
      sasl(way.getKey(), way.getValue(), Broker.PASSWORD);
      send("kafka", way.getKey());
      sasl(way.getKey(), way.getValue(), "SECRET-wrong");
      assertRefused(() -> send("kafka", "no"))
          .hasMessageContainingAll("Flow 'rows'", "did not accept the credentials");
    }
    assertThat(Broker.values(topic)).containsExactlyInAnyOrder("PLAIN", "scram-sha-512");
  }

  @Test
  void aBrokerThatIsNotTrustedIsOneClearError() {
    sasl("PLAIN", PlainLoginModule.class, Broker.PASSWORD);
    options.put("kafka.ssl.truststore.password", "SECRET-wrong");
    assertRefused(() -> send("kafka", "no")).hasMessageContaining("TLS files");
    options.keySet().removeIf(key -> key.startsWith("kafka.ssl"));
    assertRefused(() -> send("kafka", "no")).hasMessageContaining("TLS handshake");
  }

  @Test
  void aMapPastedFromLakeflowWorksUnchanged() throws Exception {
    options.putAll(
        Map.of(
            "topic",
            topic,
            "includeHeaders",
            "true",
            "kafka.session.timeout.ms",
            "30000",
            "kafka.request.timeout.ms",
            "60000",
            "kafka.security.protocol",
            "SASL_SSL",
            "kafka.sasl.mechanism",
            "OAUTHBEARER",
            "kafka.sasl.jaas.config",
            "kafkashaded.org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
                + " required clientId=\"app\" clientSecret=\""
                + TokenEndpoint.SECRET
                + "\" scope=\"https://ns.example/.default\" ssl.protocol=\"SSL\";",
            "kafka.sasl.oauthbearer.token.endpoint.url",
            endpoint.uri() + "/token",
            "kafka.sasl.login.callback.handler.class",
            "kafkashaded.org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler"));
    send("kafka", "pasted");
    assertThat(Broker.values(topic)).containsExactly("pasted");
    options.compute(
        "kafka.sasl.jaas.config",
        (key, line) -> line.replace(TokenEndpoint.SECRET, "SECRET-wrong"));
    assertRefused(() -> send("kafka", "no")).hasMessageContaining("signing in failed");
  }

  @Test
  void aSecretFromAFileNeverEntersTheJobGraph() throws Exception {
    options.put(
        "connectionString",
        "${file:"
            + Files.writeString(rig.folder.resolve("secret"), Broker.CONNECTION_STRING + "\r\n")
            + "}");
    options.put(
        "kafka.ssl.truststore.password",
        "${file:" + Files.writeString(rig.folder.resolve("trust"), Broker.TRUST_PASSWORD) + "}");
    rig.define().createSink("out", "eventhubs", options);
    rig.pipeline.appendFlow("rows", "out", rig.env.fromData(topic));
    rig.pipeline.compile();
    assertThat(
            new String(
                InstantiationUtil.serializeObject(rig.env.getStreamGraph(false).getJobGraph()),
                StandardCharsets.ISO_8859_1))
        .contains("${file:")
        .doesNotContain("SECRET");
    rig.env.execute();
    assertThat(Broker.values("hub")).contains(topic);

    Files.writeString(rig.folder.resolve("secret"), "SECRET-nonsense");
    assertRefused(() -> send("eventhubs", "no"))
        .hasMessageContaining("option 'connectionString' must be");
  }

  @Test
  void aConnectionStringWithQuotesAndBackslashesNamesTheHubAndSignsIn() throws Exception {
    options.put("connectionString", Broker.CONNECTION_STRING);
    send("eventhubs", topic);
    assertThat(Broker.values("hub")).contains(topic);
    options.put("connectionString", Broker.CONNECTION_STRING.replace("==", "="));
    assertRefused(() -> send("eventhubs", "no"))
        .hasMessageContaining("did not accept the credentials");
  }

  @Test
  void entraIdSignsInWithAClientSecret() throws Exception {
    entra(TokenEndpoint.SECRET);
    send("eventhubs", "entra");
    assertThat(Broker.values(topic)).containsExactly("entra");
    assertThat(endpoint.requests.get(0))
        .startsWith("/tenant/oauth2/v2.0/token?grant_type=client_credentials")
        .endsWith("scope=https://ns.example/.default");
    entra("SECRET-wrong");
    assertRefused(() -> send("eventhubs", "no"))
        .hasMessageContainingAll("signing in failed", "invalid_client");
  }

  @Test
  void tokensFromASupplierAreRefreshedBeforeTheyExpire() throws Exception {
    Shared<List<Instant>> expiries = Shared.of(new CopyOnWriteArrayList<>());
    EventHubsSink sink =
        EventHubsSink.namespace("ns.example")
            .topic(topic)
            .tokens(scope -> {
              Instant expiry = Instant.now().plusSeconds(3);
              expiries.get().add(expiry);
              return new TokenSupplier.Token(TokenEndpoint.issue(expiry), expiry);
            });
    options.forEach(sink::option);
    var feed = new Feed();
    rig.parallelism = 1;
    rig.set("restart-strategy.type", "none")
        .define(sink.build(), env -> feed.in(env).map(String::valueOf));
    rig.start();
    rig.checkpoint(feed.upTo(1));
    Instant firstExpiry = Collections.max(expiries.get());
    eventually(() -> assertThat(Instant.now()).isAfter(firstExpiry));
    rig.checkpoint(feed.upTo(2));
    assertThat(Broker.numbers(topic)).containsExactly(0L, 1L);
  }

  @Test
  void noErrorQuotesAnyOtherSecretOption() {
    sasl("PLAIN", PlainLoginModule.class, Broker.PASSWORD);
    options.putAll(
        Map.of(
            "kafka.ssl.keystore.type",
            "PEM",
            "kafka.ssl.keystore.key",
            "SECRET-key",
            "kafka.ssl.keystore.certificate.chain",
            "SECRET-chain",
            "kafka.ssl.key.password",
            "SECRET-key-password",
            "kafka.sasl.oauthbearer.client.credentials.client.secret",
            "SECRET-client"));
    assertRefused(() -> send("kafka", "no")).hasMessageContaining("TLS files");
  }

  @ParameterizedTest
  @ValueSource(strings = {"kafka.sasl.mechanism", "kafka.sasl.jaas.config"})
  void aMissingSaslOptionIsOneClearError(String missing) {
    sasl("PLAIN", PlainLoginModule.class, Broker.PASSWORD);
    options.remove(missing);
    assertRefused(() -> send("kafka", "no")).hasMessageContainingAll("Flow 'rows'", missing);
  }
}
