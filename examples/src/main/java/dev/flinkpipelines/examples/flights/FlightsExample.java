package dev.flinkpipelines.examples.flights;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.testing.local.DeltaReader;
import dev.flinkpipelines.testing.local.LocalKafka;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.LongAdder;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.Options;
import org.apache.commons.cli.ParseException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** Runs {@link FlightsPipeline} against a broker in this JVM, and prints what arrived. */
public final class FlightsExample {
  private static final String USAGE =
      "Usage: examples/run [--input PATH] [--output DIR] [--full-refresh]";
  private static final long GENERATED = 200_000;
  private static final int SAMPLES = 3;

  private FlightsExample() {}

  public static void main(String[] arguments) {
    try {
      run(arguments, System.out);
    } catch (ParseException e) {
      System.err.println(e.getMessage() + "\n" + USAGE);
      System.exit(2);
    } catch (Exception | Error e) {
      Throwable root = ExceptionUtils.getRootCause(e);
      System.err.println("Error: " + (e instanceof PipelineException ? e.getMessage() : root));
      System.exit(1);
    }
  }

  /** Runs the example with command-line arguments. */
  public static void run(String[] arguments, PrintStream out) throws Exception {
    CommandLine line =
        new DefaultParser()
            .parse(
                new Options()
                    .addOption(null, "input", true, "")
                    .addOption(null, "output", true, "")
                    .addOption(null, "full-refresh", false, "")
                    .addOption("h", "help", false, ""),
                arguments);
    if (line.hasOption("help")) {
      out.println(USAGE);
      return;
    } else if (!line.getArgList().isEmpty()) {
      throw new ParseException("Unexpected argument: " + line.getArgList().getFirst());
    }
    Source<Flight, ?, ?> source = source(line.getOptionValue("input"));
    Path output =
        (line.hasOption("output")
                ? Path.of(line.getOptionValue("output"))
                : Files.createTempDirectory("flights"))
            .toAbsolutePath()
            .normalize();
    if (Files.isRegularFile(output)) {
      throw new PipelineException("--output " + output + " is a file, not a folder.");
    }
    out.println("Starting a Kafka broker. Output goes to " + output);
    try (var kafka = new LocalKafka(output.resolve("kafka"))) {
      var settings =
          new Configuration()
              .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofSeconds(1));
      settings
          .set(RestOptions.BIND_ADDRESS, "127.0.0.1")
          .set(JobManagerOptions.BIND_HOST, "127.0.0.1")
          .set(TaskManagerOptions.BIND_HOST, "127.0.0.1");
      Pipeline pipeline =
          FlightsPipeline.define(
              StreamExecutionEnvironment.getExecutionEnvironment(settings),
              source,
              output.toString(),
              kafka.servers());
      if (line.hasOption("full-refresh")) {
        pipeline.fullRefreshAll();
      }
      pipeline.runAvailable();
      for (String table : List.of("bronze", "silver", "gold")) {
        showTable(output.resolve(table), out);
      }
      showTopic(kafka, out);
    }
  }

  private static Source<Flight, ?, ?> source(@Nullable String input) {
    if (input == null) {
      return new DataGeneratorSource<>(
          Flight::generate, GENERATED, TypeInformation.of(Flight.class));
    } else if (!Files.exists(Path.of(input))) {
      throw new PipelineException("--input " + input + " does not exist.");
    }
    return FlightFiles.source(Path.of(input));
  }

  private static void showTable(Path table, PrintStream out) throws IOException {
    var count = new LongAdder();
    var first = new TreeSet<String>();
    DeltaReader.read(
        table.toString(),
        row -> {
          count.increment();
          keepFirst(first, row.toString());
        });
    out.printf(Locale.ROOT, "%nDelta table %s: %,d rows%n", table, count.sum());
    first.forEach(row -> out.println("  " + row));
  }

  private static void showTopic(LocalKafka kafka, PrintStream out) {
    var count = new LongAdder();
    var first = new TreeSet<String>();
    kafka.read(
        "late",
        record -> {
          count.increment();
          keepFirst(first, new String(record.value(), UTF_8));
        });
    out.printf(Locale.ROOT, "%nKafka topic late: %,d flights over an hour late%n", count.sum());
    first.forEach(record -> out.println("  " + record));
  }

  private static void keepFirst(NavigableSet<String> first, String line) {
    if (first.add(line) && first.size() > SAMPLES) {
      first.pollLast();
    }
  }
}
