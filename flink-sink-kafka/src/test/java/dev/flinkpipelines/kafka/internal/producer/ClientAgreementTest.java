package dev.flinkpipelines.kafka.internal.producer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.record.AbstractRecords;
import org.apache.kafka.common.record.CompressionType;
import org.apache.kafka.common.record.RecordBatch;
import org.apache.kafka.common.security.JaasContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the checks that run ahead of the client to the client's own verdicts. */
class ClientAgreementTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 63, 64, 8191, 8192, 1_048_575, 1_048_576})
  void aRecordIsMeasuredAsTheProducerMeasuresIt(int length) {
    var record =
        new ProducerRecord<>("topic", length % 2 == 0 ? null : new byte[length], new byte[length]);
    for (int i = 0; i < length % 100; i++) {
      record.headers().add("é".repeat(i), i % 2 == 0 ? null : new byte[i]);
    }

    assertThat(RecordSize.of(record))
        .isEqualTo(
            AbstractRecords.estimateSizeInBytesUpperBound(
                RecordBatch.CURRENT_MAGIC_VALUE,
                CompressionType.NONE,
                record.key(),
                record.value(),
                record.headers().toArray()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a.B required;",
        " a.B$C Optional user_x-y=z \n password = 'q\\'\";' ; // note",
        "a.B required /* note */ password=\"x\\\"y;\";",
        "",
        ";",
        "a.B;",
        "a.B needed;",
        "a.B required",
        "a.B required password;",
        "a.B required password=;",
        "a.B required pin=1234;",
        "a.B required password=\"x\"y\";",
        "a.B required password=\"x;",
        "a.B required; c.D required;",
        "a.B required;;"
      })
  void aJaasLineIsTakenIfTheClientTakesIt(String line) {
    Optional<String> module;
    try {
      module =
          Optional.of(
              JaasContext.loadClientContext(Map.of("sasl.jaas.config", new Password(line)))
                  .configurationEntries()
                  .getFirst()
                  .getLoginModuleName());
    } catch (IllegalArgumentException _) {
      module = Optional.empty();
    }

    assertThat(JaasLine.loginModule(line)).isEqualTo(module);
  }
}
