package dev.flinkpipelines.testing.job;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.delta.DeltaSink;
import dev.flinkpipelines.eventhubs.EventHubsSink;
import dev.flinkpipelines.kafka.KafkaSink;
import dev.flinkpipelines.spi.SinkSpec;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceBuilder;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.ParameterTool;

/**
 * Reads numbers from the topic {@code numbers} and writes them to the sinks named by {@code
 * --flows}.
 */
public final class NumbersJob {
  /** One row. */
  public record Numbered(long value) {}

  /** The highest of ten numbers. */
  public record Decade(long decade, long value) {}

  /** The last of a hundred numbers from one of the topic's three partitions. Only order tells. */
  public record Lane(long block, long lane, long value) {}

  private final ParameterTool given;
  private final String folder;
  private final Traps traps;
  private final StreamExecutionEnvironment env =
      StreamExecutionEnvironment.getExecutionEnvironment();
  private final Pipeline pipeline;

  private NumbersJob(ParameterTool given) {
    this.given = given;
    this.folder = given.getRequired("folder");
    this.traps = new Traps(folder + "/traps");
    this.pipeline =
        Pipeline.create("numbers", env).storage(given.get("storage", folder + "/storage"));
  }

  public static void main(String[] arguments) throws Exception {
    new NumbersJob(ParameterTool.fromArgs(arguments)).run();
  }

  private void run() throws Exception {
    if (given.has("interval")) {
      env.enableCheckpointing(given.getLong("interval"));
    }
    DataStream<Numbered> shared = given.has("view") ? pipeline.view("numbers", source()) : null;
    for (String flow : given.getRequired("flows").split(",", -1)) {
      createSink(flow);
      addFlow(flow, shared != null ? shared : source());
    }
    if (given.has("compile")) {
      pipeline.compile();
      env.execute();
    } else {
      pipeline.run();
    }
  }

  private void addFlow(String name, DataStream<Numbered> inOrder) {
    DataStream<Numbered> numbers = inOrder.rebalance();
    switch (name) {
      case "latest" ->
          pipeline.appendFlow(
              name,
              name,
              inOrder.map(row -> new Lane(row.value() / 300, row.value() % 3, row.value())));
      case "upsert" ->
          pipeline.appendFlow(
              name, name, numbers.map(row -> new Decade(row.value() / 10, row.value())));
      case "query" ->
          pipeline.appendFlow(
              name, name, query("SELECT `value` + 0 AS `value` FROM numbers", numbers));
      case "changes" ->
          pipeline.updateFlow(
              name,
              name,
              query(
                  "SELECT `value` / 10 AS decade, MAX(`value`) AS `value` FROM numbers GROUP BY"
                      + " `value` / 10",
                  numbers));
      case "screened" -> {
        pipeline.createSink("quarantine", DeltaSink.path(folder + "/quarantine").build());
        pipeline
            .appendFlow(name, name, numbers)
            .expectOrQuarantine("odd", row -> row.value() % 2 == 1, "quarantine");
      }
      default -> pipeline.appendFlow(name, name, numbers);
    }
  }

  private Table query(String select, DataStream<Numbered> numbers) {
    var sql = StreamTableEnvironment.create(env);
    sql.createTemporaryView(
        "numbers", sql.fromDataStream(numbers.map(Numbered::value)).as("value"));
    return sql.sqlQuery(select);
  }

  private DataStream<Numbered> source() {
    KafkaSourceBuilder<String> source =
        KafkaSource.<String>builder()
            .setBootstrapServers(given.getRequired("brokers"))
            .setTopics(given.get("topic", "numbers"))
            .setValueOnlyDeserializer(new SimpleStringSchema());
    if (given.has("bounded")) {
      source.setBounded(OffsetsInitializer.latest());
    }
    return env.fromSource(source.build(), WatermarkStrategy.noWatermarks(), "numbers")
        .map(text -> new Numbered(Long.parseLong(text)))
        .transform(
            "Checkpoint trap", TypeInformation.of(Numbered.class), new CheckpointTrap<>(traps));
  }

  private void createSink(String name) {
    SinkSpec sink =
        switch (name) {
          case "path", "second" ->
              TrappedFormat.around(DeltaSink.path(folder + "/" + name).build(), traps, name);
          case "screened", "query" -> DeltaSink.path(folder + "/" + name).build();
          case "changes" ->
              KafkaSink.servers(given.getRequired("brokers"))
                  .topic(name)
                  .json()
                  .keyColumns("decade")
                  .build();
          case "upsert" ->
              TrappedFormat.around(
                  DeltaSink.path(folder + "/upsert").keys("decade").sequenceBy("value").build(),
                  traps,
                  name);
          case "latest" ->
              TrappedFormat.around(
                  DeltaSink.path(folder + "/latest").keys("block", "lane").build(), traps, name);
          case "catalog" ->
              TrappedFormat.around(
                  DeltaSink.table("main.air.numbers")
                      .catalog(given.getRequired("catalog"))
                      .token("${file:" + given.getRequired("token") + "}")
                      .build(),
                  traps,
                  name);
          case "custom" ->
              TrappedFormat.around(
                  new SinkSpec(
                      new ManifestFormat(folder + "/custom", given.has("broken")), Map.of()),
                  traps,
                  name);
          case "kafka" ->
              KafkaSink.servers(given.getRequired("brokers")).topic(name).json().build();
          case "exact" ->
              KafkaSink.servers(given.getRequired("brokers"))
                  .topic(name)
                  .json()
                  .exactlyOnce()
                  .build();
          case "hub" ->
              EventHubsSink.connectionString(given.getRequired("connection"))
                  .producer("bootstrap.servers", given.getRequired("hub"))
                  .json()
                  .build();
          default -> null;
        };
    if (sink != null) {
      pipeline.createSink(name, sink);
    } else {
      pipeline
          .foreachBatchSink(name, Numbered.class, new BatchFiles(folder + "/batch", traps))
          .every(Duration.ofMillis(500))
          .maxRows(400)
          .retries(20);
    }
  }
}
