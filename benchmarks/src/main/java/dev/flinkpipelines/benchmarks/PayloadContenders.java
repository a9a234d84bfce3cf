package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.Flow;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.delta.internal.table.schema.DeltaTypes;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.SinkSpec;
import io.delta.kernel.types.DateType;
import io.delta.kernel.types.FieldMetadata;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * What each {@link Payload} costs, and what a table's rules, a condition in SQL and the event log's
 * sink add.
 */
record PayloadContenders(KafkaContenders kafka) {
  private static final long ROWS = 1_000_000;

  private interface Rows {
    DataStream<?> of(Workload workload, StreamExecutionEnvironment env);
  }

  private interface Setup {
    void apply(Pipeline pipeline, Flow<?> flow, Path folder) throws Exception;
  }

  void race(int rounds) throws Exception {
    Race.printHeader();
    for (Payload payload : Payload.values()) {
      var cell = new Cell(payload.label, Datasets.REFERENCE, Elements.ROW_DATA, false, 1, ROWS);
      new Race(contenders(payload), payload::prepare).run(Workload.open(cell), rounds);
    }
  }

  private List<Contender> contenders(Payload payload) {
    Setup plain = (_, _, _) -> {};
    List<Contender> contenders = new ArrayList<>(List.of(delta("Delta", payload::stream, plain)));
    switch (payload) {
      case RECORD -> {
        contenders.add(
            delta(
                "Delta, a condition",
                payload::stream,
                (_, flow, _) -> flow.expectOrDrop("sane", "quantity > 0 AND price >= 0")));
        contenders.add(
            delta(
                "Delta, a constraint and a generated partition",
                payload::stream,
                (_, _, folder) -> createWithRules(folder)));
        contenders.add(
            delta(
                "Delta, events into Delta",
                payload::stream,
                (pipeline, _, folder) ->
                    pipeline
                        .sendEventLogTo("events")
                        .createSink("events", DeltaSink.path(folder + "/events").build())));
      }
      case MAP, NODE -> contenders.add(delta("Delta, as Jackson's text", Payload::asText, plain));
      case AVRO -> {}
    }
    contenders.add(
        new Contender(
            "Kafka",
            Contender.Role.CONTEXT,
            (workload, folder) ->
                run(
                    workload,
                    folder,
                    kafka.ours(KafkaContenders.topic()).json().build(),
                    payload::stream,
                    plain),
            kafka::readJson));
    return contenders;
  }

  private static Contender delta(String name, Rows rows, Setup setup) {
    return new Contender(
        name,
        Contender.Role.CONTEXT,
        (workload, folder) ->
            run(
                workload,
                folder,
                DeltaSink.path(DeltaContenders.table(folder)).build(),
                rows,
                setup),
        DeltaContenders::readBack);
  }

  private static void run(Workload workload, Path folder, SinkSpec sink, Rows rows, Setup setup)
      throws Exception {
    StreamExecutionEnvironment env = workload.environment();
    Pipeline pipeline =
        Pipeline.create("benchmark", env).storage(folder.resolve("pipeline").toString());
    pipeline.createSink("out", sink);
    setup.apply(pipeline, pipeline.appendFlow("rows", "out", rows.of(workload, env)), folder);
    pipeline.run();
  }

  private static void createWithRules(Path folder) throws IOException {
    String schema =
        DeltaTypes.schemaOf(RowMapper.of(TypeInformation.of(Payload.Order.class)).type())
            .add(
                "day",
                DateType.DATE,
                FieldMetadata.builder()
                    .putString("delta.generationExpression", "CAST(sold AS DATE)")
                    .build())
            .toJson();
    Files.writeString(
        Files.createDirectories(Path.of(DeltaContenders.table(folder), "_delta_log"))
            .resolve("0".repeat(20) + ".json"),
        """
        {"protocol":{"minReaderVersion":1,"minWriterVersion":4}}
        {"metaData":{"id":"1","format":{"provider":"parquet","options":{}},"partitionColumns":["day"],\
        "configuration":{"delta.constraints.sane":"quantity BETWEEN 1 AND 100 AND shop LIKE 'shop-%%'"},"schemaString":%s}}
        """
            .formatted(Payload.Order.JSON.writeValueAsString(schema)));
  }
}
