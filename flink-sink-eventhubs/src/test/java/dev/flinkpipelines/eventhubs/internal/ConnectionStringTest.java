package dev.flinkpipelines.eventhubs.internal;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.failure.PipelineException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectionStringTest {
  private static final String KEYS = "SharedAccessKeyName=send;SharedAccessKey=c2VjcmV0==";

  @ParameterizedTest
  @CsvSource({
    "Endpoint=sb://ns.servicebus.windows.net/, ns.servicebus.windows.net:9093, SASL_SSL",
    "' endpoint = sb://ns.servicebus.chinacloudapi.cn ', ns.servicebus.chinacloudapi.cn:9093,"
        + " SASL_SSL",
    "Endpoint=sb://es.servicebus.fabric.microsoft.com/, es.servicebus.fabric.microsoft.com:9093,"
        + " SASL_SSL",
    "Endpoint=sb://localhost:5672;UseDevelopmentEmulator=true, localhost:9092, SASL_PLAINTEXT"
  })
  void theEndpointGivesTheBrokerAndTheProtocol(String start, String servers, String protocol) {
    ConnectionString parsed =
        ConnectionString.parse("\"" + start + ";" + KEYS + ";EntityPath=hub;\"\r\n");
    assertThat(parsed.producerSettings())
        .containsEntry("bootstrap.servers", servers)
        .containsEntry("security.protocol", protocol);
    assertThat(parsed.entityPath()).contains("hub");
  }

  @Test
  void aSignatureIsRefused() {
    assertThatThrownBy(() ->
            ConnectionString.parse(
                "Endpoint=sb://ns/;SharedAccessSignature=SharedAccessSignature sr=x&sig=y"))
        .hasMessageContaining("does not take over Kafka");
  }

  @Test
  void anyKeyReachesKafkaAsTextOrIsRefusedWithoutBeingQuoted() {
    var random = new Random(1);
    List<String> pieces =
        List.of("\"", "\\", "n", "=", ";", " x", "\n", "'", "//", "/*", "é", "\" username=\"");
    int parsed = 0;
    for (int i = 0; i < 10_000; i++) {
      String text =
          "Endpoint=sb://ns/;SharedAccessKeyName=n;SharedAccessKey=SECRET"
              + random
                  .ints(random.nextInt(5), 0, pieces.size())
                  .mapToObj(pieces::get)
                  .collect(joining());
      try {
        ConnectionString connection = ConnectionString.parse(text);
        var line = new Password((String) connection.producerSettings().get("sasl.jaas.config"));
        assertThat(
                (Object)
                    JaasContext.loadClientContext(Map.of("sasl.jaas.config", line))
                        .configurationEntries()
                        .get(0)
                        .getOptions())
            .isEqualTo(Map.of("username", "$ConnectionString", "password", connection.text()));
        assertThat(connection.toString()).doesNotContain("SECRET");
        parsed++;
      } catch (PipelineException e) {
        assertThat(e.getMessage()).startsWith("option 'connectionString'").doesNotContain("SECRET");
      }
    }
    assertThat(parsed).isGreaterThan(5000);
  }
}
