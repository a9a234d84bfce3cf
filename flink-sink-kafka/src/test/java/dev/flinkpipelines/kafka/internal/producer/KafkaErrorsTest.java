package dev.flinkpipelines.kafka.internal.producer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.model.Formats;
import dev.flinkpipelines.kafka.internal.KafkaFormat;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnsupportedForMessageFormatException;
import org.junit.jupiter.api.Test;

/** The answers that only the real Event Hubs gives, as its troubleshooting guide describes them. */
class KafkaErrorsTest {
  private static RuntimeException explain(Exception failure) {
    var format = new KafkaFormat();
    SinkOptions options =
        SinkOptions.parse(
            format,
            Map.of("kafka.bootstrap.servers", "ns.servicebus.windows.net:9093"),
            problem -> {});
    var flow =
        new BoundFlow<>(
            "late",
            "hub",
            format,
            options,
            Types.STRING,
            false,
            FlowIdentity.fresh("p", "late"),
            new Formats());
    return new KafkaErrors(flow, format.settings(options)).explain(new IOException(failure));
  }

  @Test
  void misleadingErrorsAreExplained() {
    assertThat(explain(new TopicAuthorizationException(Set.of("hub"))))
        .isInstanceOf(PipelineException.class)
        .hasMessageContainingAll("connection string", "Basic tier");
    assertThat(explain(new UnsupportedForMessageFormatException("format")))
        .hasMessageContaining("Premium and Dedicated");
    assertThat(
            explain(
                new org.apache.kafka.common.errors.UnsupportedVersionException("INIT_PRODUCER_ID")))
        .hasMessageContaining("transactions");
  }

  @Test
  void throttlingAndATokenEndpointThatIsDownAllowARestart() {
    assertThat(explain(new PolicyViolationException("throttled")))
        .isNotInstanceOf(PipelineException.class)
        .hasMessageContaining("Flow 'late'");
    assertThat(
            explain(
                new javax.security.auth.login.LoginException("The unexpected response code 503")))
        .isNotInstanceOf(PipelineException.class);
  }
}
