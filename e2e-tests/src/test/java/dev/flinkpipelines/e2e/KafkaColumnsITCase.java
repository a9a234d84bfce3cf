package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.kafka.KafkaSink;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Headers, topics and partitions from columns that options name. */
class KafkaColumnsITCase {
  @RegisterExtension final Rig rig = new Rig();

  @SuppressWarnings("ArrayRecordComponent")
  public record Pair(String key, byte[] value) {}

  public record Message(
      long id,
      String destination,
      Integer shard,
      Instant sent,
      String trace,
      Map<String, Integer> tags,
      List<Pair> pairs) {}

  private static KafkaSink json() {
    return KafkaSink.servers(Broker.KAFKA.servers()).json();
  }

  @Test
  void theyMakeTheRecordAndStayOutOfItsValue() throws Exception {
    String one = Broker.topic(3);
    String other = Broker.topic(1);
    rig.write(
        json()
            .keyColumns("id")
            .topicColumn("Destination")
            .partitionColumn("shard")
            .headerColumns("sent", "trace", "tags", "pairs")
            .build(),
        env ->
            env.fromData(
                new Message(
                    1,
                    one,
                    2,
                    Instant.EPOCH,
                    null,
                    Map.of("n", 7),
                    List.of(new Pair("p", new byte[] {65}), new Pair("p", null))),
                new Message(2, other, null, null, "é", null, null)));
    assertThat(Stream.of(one, other).flatMap(topic -> Broker.records(topic).stream()))
        .extracting(record ->
            record.partition()
                + " "
                + Broker.text(record.value())
                + " "
                + Stream.of(record.headers().toArray())
                    .map(header -> header.key() + "=" + Broker.text(header.value()))
                    .toList())
        .containsExactly(
            "2 {\"id\":1} [sent=1970-01-01T00:00:00.000Z, n=7, p=A, p=null]",
            "0 {\"id\":2} [trace=é]");
  }

  @Test
  void aWrongColumnIsRefusedBeforeSubmission() {
    Map.of(
            json().topicColumn("destinaton"), "Did you mean 'destination'?",
            json().topicColumn("id"), "column 'id' must be a string",
            json().topic("t").topicColumn("destination"), "only one of",
            json().topic("t").partitionColumn("id"), "column 'id' must be an int",
            json().topicColumn("destination, trace"), "must name one column")
        .forEach((sink, cause) -> {
          rig.define(
              sink.build(), env -> env.fromData(new Message(1, "", 0, null, null, null, null)));
          assertRefused(rig.pipeline::validate).hasMessageContaining(cause);
        });
  }
}
