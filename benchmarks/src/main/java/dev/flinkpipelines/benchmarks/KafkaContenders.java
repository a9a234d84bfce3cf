package dev.flinkpipelines.benchmarks;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.testing.local.LocalKafka;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToLongFunction;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.KafkaSinkBuilder;
import org.apache.flink.formats.common.TimestampFormat;
import org.apache.flink.formats.json.JsonFormatOptions;
import org.apache.flink.formats.json.JsonRowDataSerializationSchema;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * The ways to get rows into a topic of four partitions, at least once. The broker is in this JVM.
 */
record KafkaContenders(LocalKafka kafka, String servers, Map<String, String> ourOptions) {
  /** Ours by default, for the peer that is given them too. */
  static final Map<String, String> OUR_SETTINGS =
      Map.of("batch.size", "262144", "buffer.memory", "67108864");

  private static final JsonFactory JSON = new JsonFactory();
  private static final int READY_MADE_BYTES = 250;
  private static final AtomicInteger RUN = new AtomicInteger();

  List<Contender> json(Optional<Spark> spark) {
    List<Contender> contenders =
        new ArrayList<>(
            List.of(
                new Contender(
                    "ours",
                    Contender.Role.OURS,
                    (workload, folder) ->
                        workload.run(
                            folder,
                            pipeline -> pipeline.createSink("out", ours(topic()).json().build())),
                    this::readJson),
                new Contender(
                    "KafkaSink",
                    Contender.Role.PEER,
                    (workload, folder) -> flinkJson(workload, folder, Map.of()),
                    this::readJson),
                new Contender(
                    "KafkaSink, our settings",
                    Contender.Role.PEER,
                    (workload, folder) -> flinkJson(workload, folder, OUR_SETTINGS),
                    this::readJson)));
    spark.ifPresent(engine ->
        contenders.add(
            new Contender(
                "Spark",
                Contender.Role.PEER,
                (workload, folder) -> engine.stream(workload, folder, "kafka", servers, topic()),
                this::readJson)));
    return contenders;
  }

  /** Shows what our layer costs when there is nothing to serialize. */
  List<Contender> bytes() {
    Contender.Check check =
        (workload, folder) -> readBack(value -> ByteBuffer.wrap(value).getLong());
    return List.of(
        new Contender(
            "ours",
            Contender.Role.OURS,
            (workload, folder) -> {
              StreamExecutionEnvironment env = workload.environment();
              Pipeline pipeline = Pipeline.create("benchmark", env).storage(folder.toString());
              pipeline.createSink("out", ours(topic()).build());
              pipeline.appendFlow("rows", "out", readyMade(workload, env));
              pipeline.run();
            },
            check),
        new Contender(
            "KafkaSink, our settings",
            Contender.Role.PEER,
            (workload, folder) -> {
              KafkaSink<byte[]> sink = flink(topic(), OUR_SETTINGS, new Unchanged());
              workload.runPeer(folder, env -> readyMade(workload, env).sinkTo(sink));
            },
            check));
  }

  /** A class, because Flink's sink cannot tell the type of a lambda. */
  private static final class Unchanged implements SerializationSchema<byte[]> {
    private static final long serialVersionUID = 1L;

    @Override
    public byte[] serialize(byte[] value) {
      return value;
    }
  }

  private static DataStream<byte[]> readyMade(Workload workload, StreamExecutionEnvironment env) {
    int distinct = workload.distinctRows();
    return env.fromSequence(0, workload.cell().rows() - 1)
        .map(
            index -> ByteBuffer.allocate(READY_MADE_BYTES).putLong(index % distinct).array(),
            PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO);
  }

  dev.flinkpipelines.kafka.KafkaSink ours(String topic) {
    var sink = dev.flinkpipelines.kafka.KafkaSink.servers(servers).topic(topic);
    ourOptions.forEach(sink::option);
    return sink;
  }

  <T> KafkaSink<T> flink(
      String topic, Map<String, String> settings, SerializationSchema<T> values) {
    KafkaSinkBuilder<T> sink =
        KafkaSink.<T>builder()
            .setBootstrapServers(servers)
            .setDeliveryGuarantee(DeliveryGuarantee.AT_LEAST_ONCE)
            .setRecordSerializer(
                KafkaRecordSerializationSchema.<T>builder()
                    .setTopic(topic)
                    .setValueSerializationSchema(values)
                    .build());
    settings.forEach(sink::setProperty);
    return sink.build();
  }

  static SerializationSchema<RowData> flinkJson(RowType columns) {
    return new JsonRowDataSerializationSchema(
        columns,
        TimestampFormat.ISO_8601,
        JsonFormatOptions.MapNullKeyMode.FAIL,
        "null",
        true,
        true);
  }

  private void flinkJson(Workload workload, Path folder, Map<String, String> settings)
      throws Exception {
    KafkaSink<RowData> sink = flink(topic(), settings, flinkJson(workload.columns()));
    workload.runPeer(folder, env -> workload.rowData(env).sinkTo(sink));
  }

  /** Returns the topic for a run. The check after each run creates the next, off the clock. */
  static String topic() {
    return "run-" + RUN.get();
  }

  String nextTopic() throws Exception {
    try (Admin admin = kafka.admin()) {
      if (admin.listTopics().names().get().contains(topic())) {
        admin.deleteTopics(List.of("run-" + RUN.get())).all().get();
      }
      String topic = "run-" + RUN.incrementAndGet();
      admin.createTopics(List.of(new NewTopic(topic, 4, (short) 1))).all().get();
      // This waits until each partition has a leader.
      kafka.read(topic, record -> {});
      return topic;
    }
  }

  Contender.Output readJson(Workload workload, Path folder) throws Exception {
    return readBack(KafkaContenders::firstNumber);
  }

  static long firstNumber(byte[] json) {
    try (JsonParser parser = JSON.createParser(json)) {
      parser.nextToken();
      parser.nextValue();
      return parser.getLongValue();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Contender.Output readBack(ToLongFunction<byte[]> id) throws Exception {
    var tally = new Tally.Counter();
    var bytes = new LongAdder();
    kafka.read(
        topic(),
        record -> {
          tally.add(1, id.applyAsLong(record.value()));
          bytes.add(record.value().length);
        });
    nextTopic();
    return new Contender.Output(Optional.of(tally.take()), bytes.sum());
  }
}
