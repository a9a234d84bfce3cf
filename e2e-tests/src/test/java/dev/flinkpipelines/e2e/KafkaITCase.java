package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.flinkpipelines.PipelineRun;
import dev.flinkpipelines.kafka.KafkaSink;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.testing.local.LocalKafka;
import dev.flinkpipelines.testkit.MemorySink;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.formats.avro.AvroRowDataDeserializationSchema;
import org.apache.flink.formats.avro.AvroRowDataSerializationSchema;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Records, errors and at-least-once delivery, on a real broker. */
@SuppressWarnings("ArrayRecordComponent") // Keys and values are bytes.
public class KafkaITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final String topic = Broker.topic(3);

  public record Header(String key, byte[] value) {}

  public record Message(
      String Topic, Integer partition, String key, byte[] value, Header[] headers, int ignored) {}

  public record Change(String account, long version, String note) {}

  static List<Message> messages(String topic, String other) {
    Header[] headers = {
      new Header("h", "1".getBytes(UTF_8)),
      new Header("g", null),
      new Header("h", "2".getBytes(UTF_8))
    };
    return List.of(
        new Message(topic, 2, "k", "é".getBytes(UTF_8), headers, 0),
        new Message(topic, 2, "k", null, null, 0),
        new Message(other, null, null, new byte[0], new Header[0], 0));
  }

  @Test
  void sparksColumnsMakeTheRecord() throws Exception {
    String other = Broker.topic(1);
    rig.write(
        KafkaSink.servers(Broker.KAFKA.servers()).build(),
        env -> env.fromData(messages(topic, other)));
    assertThat(Broker.records(topic))
        .extracting(
            record -> record.partition(),
            record -> Broker.text(record.key()),
            record -> Broker.text(record.value()),
            record ->
                Arrays.stream(record.headers().toArray())
                    .map(header -> header.key() + "=" + Broker.text(header.value()))
                    .toList())
        .containsExactly(
            tuple(2, "k", "é", List.of("h=1", "g=null", "h=2")), tuple(2, "k", null, List.of()));
    assertThat(Broker.values(other)).containsExactly("");
  }

  @Test
  void theTopicOptionOverridesTheColumn() throws Exception {
    rig.write(Broker.sink(topic).build(), env -> env.fromData(messages(null, "elsewhere")));
    assertThat(Broker.records(topic)).hasSize(3);
  }

  @Test
  void jsonRowsKeepTheirOrderForEachKey() throws Exception {
    rig.write(
        Broker.sink(topic).json().keyColumns("ACCOUNT").build(),
        env ->
            env.fromSequence(0, 19_999)
                .setParallelism(1)
                .map(n -> new Change("a" + n % 7, n, null))
                .setParallelism(1));
    for (int account = 0; account < 7; account++) {
      String key = "a" + account;
      assertThat(
              Broker.records(topic).stream()
                  .filter(record -> Broker.text(record.key()).equals(key))
                  .map(record -> Broker.text(record.value())))
          .isEqualTo(
              LongStream.iterate(account, n -> n < 20_000, n -> n + 7)
                  .mapToObj(n -> "{\"account\":\"" + key + "\",\"version\":" + n + "}")
                  .toList());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"version | 7", "note,version | {\"note\":\"\\\"\",\"version\":7}"})
  void oneKeyColumnIsTextAndSeveralAreJson(String columns, String key) throws Exception {
    rig.write(
        Broker.sink(topic).json().keyColumns(columns).build(),
        env -> env.fromData(new Change("a", 7, "\"")));
    assertThat(Broker.text(Broker.records(topic).get(0).key())).isEqualTo(key);
  }

  @Test
  void flinksAvroSerializerWorks() throws Exception {
    var type = (RowType) RowType.of(new BigIntType()).copy(false);
    rig.write(
        Broker.sink(topic).valueSerializer(new AvroRowDataSerializationSchema(type)).build(),
        env -> env.fromData(InternalTypeInfo.of(type), GenericRowData.of(7L)));
    var reader = new AvroRowDataDeserializationSchema(type, InternalTypeInfo.of(type));
    reader.open(null);
    assertThat(reader.deserialize(Broker.records(topic).get(0).value()).getLong(0)).isEqualTo(7);
  }

  @Test
  void aBrokerThatRestartsIsRiddenOut() throws Exception {
    var feed = new Feed();
    try (var own = new LocalKafka(rig.folder.resolve("kafka"))) {
      rig.define(
          KafkaSink.servers(own.servers()).topic("created-on-demand").build(),
          env -> feed.in(env).map(String::valueOf));
      rig.start();
      rig.checkpoint(feed.upTo(100));
      own.close();
      feed.upTo(200);
      own.start();
      feed.end();
      rig.run.awaitTermination();
      List<Long> received = new ArrayList<>();
      own.read(
          "created-on-demand", record -> received.add(Long.valueOf(Broker.text(record.value()))));
      assertThat(received).containsExactlyInAnyOrderElementsOf(numbers(200));
      assertThat(rig.run.progress().get("rows")).isEqualTo(new PipelineRun.Progress(200, true));
    }
  }

  @Test
  void aCrashRepeatsRowsButLosesNone() throws Exception {
    var feed = new Feed();
    rig.define(Broker.sink(topic).build(), env -> feed.in(env).map(String::valueOf));
    rig.start();
    rig.checkpoint(feed.upTo(100));
    assertThat(Metrics.sum(rig.job(), "rows to out (send)", "numRecordsSend")).isEqualTo(100);
    feed.upTo(200).awaitRead();
    rig.crash(feed);
    feed.end();
    rig.run.awaitTermination();
    assertThat(Broker.numbers(topic).stream().distinct()).isEqualTo(numbers(200));
  }

  @Test
  void anUnreachableBrokerIsOneClearError() {
    String servers = "127.0.0.1:" + Broker.port();
    assertRefused(() ->
            rig.write(
                KafkaSink.servers(servers).topic(topic).option("connectTimeout", "1 s").build(),
                env -> env.fromData("x")))
        .hasMessageContainingAll(
            "Flow 'rows' cannot write to sink 'out'", "no broker at " + servers);
  }

  @Test
  void aMissingTopicIsOneClearError() {
    assertRefused(() ->
            rig.write(
                Broker.sink("absent").option("connectTimeout", "2 s").build(),
                env -> env.fromData("x")))
        .hasMessageContaining("topic 'absent' does not exist");
    assertRefused(() ->
            rig.write(
                KafkaSink.servers(Broker.KAFKA.servers()).option("connectTimeout", "2 s").build(),
                env -> env.fromData(messages(topic, "absent"))))
        .hasMessageContaining("topic 'absent' does not exist");
  }

  @Test
  void aPartitionOrTopicThatCannotBeIsNamed() {
    assertRefused(() ->
            rig.write(Broker.sink(Broker.topic(1)).build(), env -> env.fromData(messages("", ""))))
        .hasMessageContaining("names partition 2");
    assertRefused(() ->
            rig.write(
                KafkaSink.servers(Broker.KAFKA.servers()).build(),
                env -> env.fromData(messages(topic, null))))
        .hasMessageContaining("column 'Topic' is null");
  }

  @Test
  void anOversizedRecordIsOneClearErrorWhetherTheClientOrTheBrokerRejectsIt() {
    String small = Broker.topic("small", 1, Map.of("max.message.bytes", "5000"));
    assertRefused(
            () -> rig.write(Broker.sink(topic).build(), env -> env.fromData(new byte[2 << 20])))
        .hasMessageContainingAll("Flow 'rows'", "too large");
    var feed = new Feed().upTo(1);
    assertRefused(() ->
            rig.write(Broker.sink(small).build(), env -> feed.in(env).map(n -> "x".repeat(10_000))))
        .hasMessageContainingAll("Flow 'rows'", "too large");
  }

  @Test
  void aTopicWithALimitBelowOurBatchSizeStillTakesSmallRecords() throws Exception {
    String small = Broker.topic("smallish", 1, Map.of("max.message.bytes", "50000"));
    rig.write(
        Broker.sink(small).build(), env -> env.fromSequence(0, 4999).map(n -> "x".repeat(1000)));
    assertThat(Broker.records(small)).hasSize(5000);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"\uFEFF%s\r\n", " %s, ", ",%1$s,,%1$s", "%1$s\r\n\r\n%1$s\r", "%1$s,\n  %1$s,\n"})
  void optionsAsPeopleSaveThemGiveTheCleanResult(String saved) throws Exception {
    String name = Broker.topic(1);
    Path servers =
        Files.writeString(rig.folder.resolve("servers"), saved.formatted(Broker.KAFKA.servers()));
    Path topicName = Files.writeString(rig.folder.resolve("topic"), "\uFEFF" + name + " \r\n");

    for (String given : List.of("${file:" + servers + "}", Files.readString(servers))) {
      rig.write(
          KafkaSink.servers(given)
              .topic("${file:" + topicName + "}")
              .json()
              .option("key.columns", "\uFEFF value,\r\n")
              .build(),
          env -> env.fromData(1L));
    }

    assertThat(Broker.values(name)).containsExactly("{\"value\":1}", "{\"value\":1}");
  }

  @Test
  void aSchemaRegistryThatIsDownMakesNoRejects() throws Exception {
    Shared<AtomicBoolean> isDown = Shared.of(new AtomicBoolean(true));
    SerializationSchema<String> registry =
        text -> {
          if (isDown.get().getAndSet(false)) {
            throw new UncheckedIOException(new IOException("Could not register schema: HTTP 503"));
          }
          return text.getBytes(UTF_8);
        };
    assertThat(rejectsOf(Broker.sink(topic).valueSerializer(registry), List.of("x"))).isEmpty();
    assertThat(Broker.values(topic)).containsExactly("x");
  }

  @Test
  void rowsThatTheirOwnTopicCannotTakeAreRejects() throws Exception {
    String small = Broker.topic("middling", 1, Map.of("max.message.bytes", "300000"));
    List<Message> rows =
        List.of(
            new Message(small, null, null, new byte[500_000], null, 0),
            new Message(small, 1, null, new byte[1], null, 0),
            new Message("no name", null, null, new byte[1], null, 0),
            new Message(small, 0, null, "fits".getBytes(UTF_8), null, 0));
    assertThat(rejectsOf(KafkaSink.servers(Broker.KAFKA.servers()), rows))
        .satisfiesExactly(
            reason -> assertThat(reason).contains("too large"),
            reason -> assertThat(reason).contains("names partition 1"),
            reason -> assertThat(reason).contains("column 'Topic'"));
    assertThat(Broker.values(small)).containsExactly("fits");
  }

  private <T> List<String> rejectsOf(KafkaSink sink, List<T> rows) throws Exception {
    rig.parallelism = 1;
    try (var bad = new MemorySink<QuarantinedRow>()) {
      rig.define(sink.build(), env -> env.fromData(rows)).quarantineRejects("bad");
      rig.pipeline.createSink("bad", bad.spec());
      rig.pipeline.run();
      return bad.rows().stream().map(QuarantinedRow::reason).toList();
    }
  }

  @Test
  void aNamedKeyColumnMayBeCalledKeyWhateverItsType() throws Exception {
    record Numbered(long key, String value) {}
    rig.write(
        Broker.sink(topic).keyColumns("key").build(), env -> env.fromData(new Numbered(7, "x")));
    assertThat(Broker.compacted(topic)).isEqualTo(Map.of("7", "x"));
  }
}
