package dev.flinkpipelines.kafka.internal.producer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.storage.PipelineStorage;
import dev.flinkpipelines.internal.storage.RunId;
import dev.flinkpipelines.internal.storage.RunStorage;
import dev.flinkpipelines.kafka.KafkaSink;
import dev.flinkpipelines.kafka.internal.KafkaFormat;
import dev.flinkpipelines.kafka.internal.flink.ExactlyOnceSink;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KafkaOptionsTest {
  record Flight(String origin, int delay) {}

  record Wrong(int value, long partition, List<String> headers) {}

  private final List<String> problems = new ArrayList<>();

  private ProducerSettings settings(String... pairs) {
    Map<String, String> given = new HashMap<>(Map.of("kafka.bootstrap.servers", "127.0.0.1:9092"));
    for (int i = 0; i < pairs.length; i += 2) {
      given.put(pairs[i], pairs[i + 1]);
    }
    return new KafkaFormat().settings(SinkOptions.parse(new KafkaFormat(), given, problems::add));
  }

  @Test
  void theDefaultsAreSafe() {
    Properties properties = settings().toProperties();
    properties.putAll(
        Map.of(
            "key.serializer",
            ByteArraySerializer.class,
            "value.serializer",
            ByteArraySerializer.class));
    var effective = new ProducerConfig(properties);
    assertThat(effective.getBoolean("enable.idempotence")).isTrue();
    assertThat(effective.getString("acks")).isEqualTo("-1");
    assertThat(settings().values())
        .isEqualTo(
            Map.of(
                "bootstrap.servers",
                "127.0.0.1:9092",
                "acks",
                "all",
                "batch.size",
                "262144",
                "transaction.timeout.ms",
                "900000"));
    assertThat(settings("kafka.acks", "1").values())
        .containsEntry("max.in.flight.requests.per.connection", "1");
  }

  @Test
  void anEventHubsHostGetsMicrosoftsSettings() {
    assertThat(settings("kafka.bootstrap.servers", "ns.servicebus.windows.net:9093").values())
        .containsAllEntriesOf(EventHubsLimits.DEFAULTS);
    assertThat(problems).isEmpty();
    settings(
        "kafka.bootstrap.servers",
        "ns.servicebus.usgovcloudapi.net:9093",
        "kafka.compression.type",
        "LZ4",
        "kafka.request.timeout.ms",
        "5000",
        "kafka.max.request.size",
        "2000000");
    assertThat(problems)
        .hasSize(3)
        .allSatisfy(problem -> assertThat(problem).contains("Event Hubs"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          topci | x | Did you mean 'topic'?
          bootstrap.servers | x | Did you mean 'kafka.bootstrap.servers'?
          kafka.lingr.ms | 1 | Did you mean 'kafka.linger.ms'?
          kafka.linger.ms | SECRET | must be of type long
          kafka.value.serializer | x | is not allowed
          kafka.acks | 0 | loses records
          kafka.bootstrap.servers | SECRET | must be host:port
          kafka.sasl.jaas.config | a.B required password SECRET; | is not a JAAS line
          kafka.ssl.key.password | {{secrets/scope/SECRET}} | ${env:NAME}
          kafka.ssl.truststore.location | /Volumes/main/trust.jks | each TaskManager
          databricks.serviceCredential | SECRET | format 'eventhubs'
          deliveryGuarantee | none | 'at-least-once', 'exactly-once'
          """)
  void aWrongOptionSaysWhatToDo(String key, String value, String advice) {
    settings(key, value);
    assertThat(problems).singleElement().asString().contains(advice).doesNotContain("SECRET");
  }

  @Test
  void wrongAndMissingColumnsAreReportedBeforeSubmission() {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment();
    Pipeline pipeline = Pipeline.create("test", env);
    pipeline.createSink("raw", KafkaSink.servers("127.0.0.1:1").build());
    pipeline.createSink(
        "json", KafkaSink.servers("127.0.0.1:1").json().keyColumns("orign").build());
    pipeline.appendFlow("a", "raw", env.fromData(new Flight("", 0)));
    pipeline.appendFlow(
        "b",
        "raw",
        env.fromData(TypeInformation.of(Wrong.class), new Wrong(0, 0, new ArrayList<>())));
    pipeline.appendFlow("c", "json", env.fromData(new Flight("", 0)));
    assertThatThrownBy(pipeline::validate)
        .hasMessageContainingAll(
            "8 problems",
            "no column 'value', only 'origin', 'delay'",
            "the option 'topic' or a column 'topic'",
            "'value' must be a string or binary",
            "'partition' must be an int",
            "'headers' must be a list",
            "Did you mean 'origin'?",
            "'topic.column' to send whole rows");
  }

  @Test
  void transactionPrefixesDifferByPipelineFlowAndStorage() {
    Function<String, RunStorage> at =
        folder ->
            new RunStorage(
                new PipelineStorage(new org.apache.flink.core.fs.Path(folder), "test"),
                new RunId(1, "0"),
                null);
    assertThat(
            Stream.of(
                    FlowIdentity.fresh("a-b", "c"),
                    FlowIdentity.fresh("a", "b-c"),
                    FlowIdentity.fresh("a", "b"),
                    new FlowIdentity("a", "b", 0, "", "", at.apply("/staging"), null, null),
                    new FlowIdentity("a", "b", 0, "", "", at.apply("/production"), null, null))
                .map(ExactlyOnceSink::transactionPrefix))
        .doesNotHaveDuplicates();
  }
}
