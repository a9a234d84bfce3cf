package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.eventhubs.EventHubsSink;
import dev.flinkpipelines.spi.SinkSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import javax.net.ServerSocketFactory;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The service's limits and quirks, on a real broker set up like it. Nothing here reaches Azure. */
class EventHubsITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final String marker = UUID.randomUUID().toString();

  private static EventHubsSink throughProxy(int port) {
    return EventHubsSink.connectionString(Broker.CONNECTION_STRING)
        .producer("bootstrap.servers", "127.0.0.1:" + port)
        .producer("security.protocol", "SASL_PLAINTEXT");
  }

  private static EventHubsSink overTls() {
    EventHubsSink sink = EventHubsSink.connectionString(Broker.CONNECTION_STRING);
    Broker.tls().forEach(sink::option);
    return sink;
  }

  private long received() {
    return Broker.values("hub").stream().filter(value -> value.startsWith(marker)).count();
  }

  @Test
  void aConnectionStringAloneGivesTheAddressAndTheHub() throws Exception {
    try (var _ = new TcpProxy(9093, Broker.SECURE_PORT)) {
      EventHubsSink sink = EventHubsSink.connectionString(Broker.CONNECTION_STRING);
      Broker.tls().entrySet().stream()
          .filter(option -> option.getKey().contains("truststore"))
          .forEach(option -> sink.option(option.getKey(), option.getValue()));
      rig.write(sink.build(), env -> env.fromData(marker));
    }
    assertThat(received()).isEqualTo(1);
  }

  @Test
  void requestsFitUnderLoadNearTheSizeLimitAndARecordOverItIsNamed() throws Exception {
    String prefix = marker;
    rig.set("restart-strategy.type", "none")
        .write(
            overTls().build(),
            env ->
                env.fromSequence(0, 59)
                    .map(n -> prefix + "x".repeat(n % 3 == 0 ? 999_000 : 260_000)));
    assertThat(received()).isEqualTo(60);
    assertRefused(() -> rig.write(overTls().build(), env -> env.fromData("x".repeat(1_000_001))))
        .hasMessageContainingAll("too large", "Event Hubs takes about 1 MB");
  }

  @ParameterizedTest
  @ValueSource(strings = {"exactly-once", "at-least-once"})
  void anUpdateFlowMustNameItsGuarantee(String guarantee) throws Exception {
    defineUpdate(overTls().build());
    assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll("old value", "Premium", "deliveryGuarantee");

    defineUpdate(overTls().option("deliveryGuarantee", guarantee).build());
    rig.pipeline.run();
    eventually(() -> assertThat(received()).isEqualTo(1));
  }

  private void defineUpdate(SinkSpec sink) {
    rig.checkpointEvery(100).define().createSink("out", sink);
    rig.pipeline.updateFlow(
        "changes",
        "out",
        rig.env.fromData(
            Types.ROW_NAMED(new String[] {"key", "value"}, Types.STRING, Types.STRING),
            Row.of("key", marker)));
  }

  /** The same proportions as Azure's 240 s and our 180 s. */
  @Test
  void theClientLeavesAnIdleConnectionBeforeAProxyDropsIt() throws Exception {
    try (var proxy = new TcpProxy(Broker.PROXY_PORT, Broker.PROXIED_PORT)) {
      proxy.dropsIdleAfter = Duration.ofSeconds(4);
      var feed = new Feed();
      String prefix = marker;
      rig.define(
          throughProxy(Broker.PROXY_PORT)
              .producer("connections.max.idle.ms", "3000")
              .producer("metadata.max.age.ms", "3100")
              .build(),
          env -> feed.in(env).map(n -> prefix + n));
      rig.start();
      rig.checkpoint(feed.upTo(2));
      Instant dropped = Instant.now().plus(proxy.dropsIdleAfter);
      eventually(() -> assertThat(Instant.now()).isAfter(dropped));
      rig.checkpoint(feed.upTo(4));
      assertThat(received()).isEqualTo(4);
      assertThat(proxy.misdeeds).hasValue(0);
    }
  }

  /** The service speaks TLS, and its emulator does not. */
  @ParameterizedTest
  @CsvSource({
    "SASL_SSL, at-least-once",
    "SASL_SSL, exactly-once",
    "SASL_PLAINTEXT, at-least-once",
    "SASL_PLAINTEXT, exactly-once"
  })
  void aServiceThatResetsNewerHandshakesTakesEveryRow(String protocol, String guarantee)
      throws Exception {
    ServerSocketFactory sockets =
        protocol.equals("SASL_SSL") ? Broker.tlsSockets() : ServerSocketFactory.getDefault();
    try (var proxy = new TcpProxy(sockets, Broker.PROXY_PORT, Broker.PROXIED_PORT)) {
      proxy.resetsApiVersions4 = true;
      EventHubsSink sink =
          overTls()
              .producer("bootstrap.servers", "127.0.0.1:" + Broker.PROXY_PORT)
              .producer("security.protocol", protocol)
              .option("deliveryGuarantee", guarantee);
      String prefix = marker;

      rig.checkpointEvery(100)
          .write(
              sink.build(),
              env -> env.fromSequence(0, 99).map(n -> prefix + "x".repeat(1000 * n.intValue())));

      eventually(() -> assertThat(received()).isEqualTo(100));
      assertThat(proxy.misdeeds).hasValue(0);
    }
  }

  @Test
  void aCertificateThatIsNotTrustedIsStillRefused() {
    EventHubsSink sink =
        EventHubsSink.connectionString(Broker.CONNECTION_STRING)
            .producer("bootstrap.servers", "127.0.0.1:" + Broker.SECURE_PORT);

    assertRefused(() -> rig.write(sink.build(), env -> env.fromData(marker)))
        .hasMessageContaining("TLS handshake");
  }

  @ParameterizedTest
  @CsvSource({
    "standard, deliveryGuarantee, exactly-once, Standard tier lacks",
    "Standard, kafka.compression.type, gzip, Standard tier takes no compression",
    "premium, kafka.compression.type, zstd, Premium and Dedicated",
    "basic, includeHeaders, true, Basic tier"
  })
  void whatTheTierLacksIsRefusedBeforeSubmission(
      String tier, String key, String value, String problem) {
    rig.define(overTls().option("tier", tier).option(key, value).build(), env -> env.fromData("x"));
    assertRefused(rig.pipeline::validate).hasMessageContaining(problem);
  }
}
