package dev.flinkpipelines.benchmarks;

import static java.util.stream.Collectors.toMap;

import dev.flinkpipelines.testing.local.LocalKafka;
import dev.flinkpipelines.testing.local.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.Options;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingConsumer;

/** The program behind {@code benchmarks/run}. */
public final class Benchmarks {
  private static final String USAGE =
      """
      Usage: benchmarks/run SUITE... [--cells all|NAME,...] [--sinks REGEX] [--rounds N] [--spark] [--flights FILE] [--delay MS] [--option KEY=VALUE]...
        Suites: delta, source, kafka, kafka-json, kafka-bytes, kafka-latency, foreach-batch, custom,
                batch-latency, shards, flows, payloads, upsert, nightly, commits, compile,
                first-row, writers
        --cells    the cells of the matrix; by default records alone
        --sinks    the peers to run, by name; by default all
        --rounds   timed runs of each sink; by default 3
        --spark    adds Spark as a peer
        --delay    milliseconds to add to each round trip to Kafka
        --option   KEY=VALUE for our Kafka sink
        --flights  a Parquet file of real flights, for the cell of that name\
      """;
  private static final int KAFKA_DIVISOR = 3;

  private final CommandLine line;
  private final int rounds;
  private final Optional<Spark> spark;

  private Benchmarks(CommandLine line) throws IOException {
    this.line = line;
    this.rounds = Integer.parseInt(line.getOptionValue("rounds", "3"));
    this.spark = line.hasOption("spark") ? Optional.of(new Spark()) : Optional.empty();
  }

  public static void main(String[] arguments) throws Exception {
    var options = new Options().addOption(null, "spark", false, "");
    Stream.of("cells", "sinks", "rounds", "flights", "delay", "option")
        .forEach(name -> options.addOption(null, name, true, ""));
    CommandLine line = new DefaultParser().parse(options, arguments);
    if (line.getArgList().isEmpty()) {
      System.out.println(USAGE);
      return;
    }
    var benchmarks = new Benchmarks(line);
    int status = 1;
    try {
      for (String suite : line.getArgList()) {
        benchmarks.run(suite);
      }
      status = 0;
    } catch (Exception e) {
      System.err.println(ExceptionUtils.stringifyException(e));
    } finally {
      benchmarks.spark.ifPresent(IOUtils::closeQuietly);
      System.exit(status);
    }
  }

  private void run(String suite) throws Exception {
    System.out.println("\n### " + suite + "\n");
    switch (suite) {
      case "delta" -> race(cells(true), DeltaContenders.all(spark));
      case "source" -> read();
      case "foreach-batch" -> {
        // A short run would end before its first batch is due, and so never write and read at once.
        race(
            cells(false).stream().map(Cell::doubled).toList(),
            HandlerContenders.foreachBatch(spark));
      }
      case "batch-latency" -> BatchLatency.run();
      case "custom" -> race(cells(false), HandlerContenders.customFormat());
      case "kafka" -> {
        run("kafka-json");
        run("kafka-bytes");
        run("kafka-latency");
      }
      case "kafka-json", "kafka-bytes", "kafka-latency", "payloads" -> withKafka(suite);
      case "flows" -> race(List.of(Cell.of(Datasets.REFERENCE)), FlowContenders.all());
      case "upsert" -> UpsertTimes.run(spark, rounds);
      case "nightly" ->
          NightlyTimes.run(
              spark.orElseThrow(() -> new IllegalArgumentException("This suite needs --spark.")),
              rounds);
      case "commits" -> CommitTimes.run(spark);
      case "compile" -> CompileTimes.run();
      case "writers" -> WriterTimes.run(cells(false), line.getOptionValue("sinks", ".*"));
      case "shards" -> ShardTimes.run();
      case "first-row" -> FirstRow.run(2 * rounds + 1);
      default -> throw new IllegalArgumentException("There is no suite '" + suite + "'.\n" + USAGE);
    }
  }

  private void withKafka(String suite) throws Exception {
    Path folder = Files.createTempDirectory("kafka");
    int near = Ports.reserve();
    int far = Ports.reserve();
    Map<String, String> settings =
        Map.of(
            "log.segment.delete.delay.ms",
            "0",
            "listeners",
            "FAR://127.0.0.1:" + near,
            "advertised.listeners",
            "FAR://127.0.0.1:" + far,
            "listener.security.protocol.map",
            "FAR:PLAINTEXT");
    Duration delay = Duration.ofMillis(Long.parseLong(line.getOptionValue("delay", "0")));
    try (var _ = new DelayProxy(far, near, delay);
        var broker = new LocalKafka(folder, Ports.reserve(), settings)) {
      var kafka =
          new KafkaContenders(
              broker, delay.isZero() ? broker.servers() : "127.0.0.1:" + far, ourOptions());
      kafka.nextTopic();
      switch (suite) {
        case "kafka-json" ->
            race(
                cells(false).stream()
                    .map(cell -> cell.shrunk(delay.isZero() ? KAFKA_DIVISOR : 4 * KAFKA_DIVISOR))
                    .toList(),
                kafka.json(spark));
        case "kafka-bytes" -> race(List.of(Cell.of(Datasets.REFERENCE)), kafka.bytes());
        case "payloads" -> new PayloadContenders(kafka).race(rounds);
        default -> KafkaLatency.run(kafka, rounds);
      }
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  private Map<String, String> ourOptions() {
    return Stream.ofNullable(line.getOptionValues("option"))
        .flatMap(Arrays::stream)
        .map(option -> option.split("=", 2))
        .collect(toMap(parts -> parts[0], parts -> parts[1]));
  }

  private List<Cell> cells(boolean withPartitions) {
    List<String> wanted = List.of(line.getOptionValue("cells", "records").split(",", -1));
    List<Cell> matrix =
        Cell.matrix(Optional.ofNullable(line.getOptionValue("flights")), withPartitions);
    List<Cell> cells =
        matrix.stream()
            .filter(cell -> wanted.contains("all") || wanted.contains(cell.name()))
            .toList();
    if (cells.isEmpty()) {
      throw new IllegalArgumentException(
          "The cells are " + matrix.stream().map(Cell::name).toList());
    }
    return cells;
  }

  private void read() throws Exception {
    Path folder = Files.createTempDirectory("tables");
    try {
      var sources = new SourceContenders(folder);
      race(cells(false), sources.all(spark), sources::stage);
      SourceLatency.run(folder);
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  private void race(List<Cell> cells, List<Contender> all) throws Exception {
    race(
        cells,
        all,
        workload -> {
          if (spark.isPresent()) {
            spark.get().stage(workload);
          }
        });
  }

  private void race(
      List<Cell> cells, List<Contender> all, ThrowingConsumer<Workload, Exception> stage)
      throws Exception {
    List<Contender> contenders =
        all.stream()
            .filter(contender ->
                contender.role() == Contender.Role.OURS
                    || contender.name().matches(line.getOptionValue("sinks", ".*")))
            .toList();
    Race.printHeader();
    for (Cell cell : cells) {
      new Race(contenders.stream().filter(cell::admits).toList(), stage)
          .run(Workload.open(cell), rounds);
    }
  }
}
