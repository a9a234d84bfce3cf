package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.RunSummary;
import dev.flinkpipelines.testing.local.LocalKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.TransactionState;

/** Reads every target with code that shares nothing with the sinks, and lists what is wrong. */
final class FaultChecker {
  private final FaultWorld world;
  private final long rows;
  private final List<String> violations = new ArrayList<>();

  private FaultChecker(FaultWorld world, long rows) {
    this.world = world;
    this.rows = rows;
  }

  /** Ends the input, lets the job catch up, stops it, and checks. */
  static List<String> finishAndCheck(FaultWorld world) throws Exception {
    var checker = new FaultChecker(world, world.endInput());
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInSameThread()
        .until(() -> {
          world.recover("(?!)");
          return checker.hasCaughtUp();
        });
    world.recover("(?!)");
    assertThat(world.cluster.savepoint(world.job, "stop").toString()).contains("\"location\"");
    for (String flow : world.flows) {
      if (flow.equals("medallion")) {
        MedallionModel.wrongTables(world.folder, checker.rows)
            .forEach(table -> checker.violations.add(table + " is not what its inputs give"));
      } else if (flow.equals("current") || flow.equals("history")) {
        if (!checker.matchesChangeModel(flow)) {
          checker.violations.add(flow + " is not what its events give in sequence");
        }
      } else if (flow.equals("shards")) {
        checker.count(flow, checker.read(flow), false);
        checker.checkHighest("sharded", value -> List.of(value / 300, value % 3));
      } else if (flow.equals("upsert") || flow.equals("changes")) {
        checker.checkHighest(flow, value -> value / 10);
      } else if (flow.equals("latest") || flow.equals("mirror")) {
        checker.checkHighest(flow, value -> List.of(value / 300, value % 3));
      } else {
        checker.count(flow, checker.read(flow), flow.equals("kafka") || flow.equals("hub"));
      }
    }
    checker.checkEpochs();
    checker.checkEventLog();
    checker.checkLeftovers();
    System.out.printf("Checked %,d rows in each of %s%n", checker.rows, world.flows);
    return checker.violations;
  }

  /** The flows that read tables trail those that write them. */
  private boolean hasCaughtUp() throws Exception {
    return new HashSet<>(read("custom")).size() == rows
        && (!world.flows.contains("medallion")
            || MedallionModel.wrongTables(world.folder, rows).isEmpty())
        && (!world.flows.contains("history") || matchesChangeModel("history"))
        && (!world.flows.contains("tail")
            || (new HashSet<>(read("tail")).size() == rows
                && read("mirror").equals(read("latest"))
                && read("mirror").containsAll(List.of(rows - 1, rows - 2, rows - 3))));
  }

  private boolean matchesChangeModel(String flow) throws Exception {
    return flow.equals("current")
        ? read(flow).equals(ChangeModel.current(rows))
        : new Table(world.folder + "/tables/history").lines().equals(ChangeModel.history(rows));
  }

  private List<Long> read(String flow) throws Exception {
    List<Long> values = new ArrayList<>();
    switch (flow) {
      case "path", "query", "upsert", "latest", "tail", "mirror", "sharded", "current" ->
          values.addAll(new Table(world.folder + "/" + flow).numbers());
      case "changes" -> values.addAll(replay(flow));
      case "catalog" -> values.addAll(world.catalog.numbers("numbers"));
      case "screened" -> {
        values.addAll(new Table(world.folder + "/screened").numbers());
        new Table(world.folder + "/quarantine")
            .rows()
            .forEach(
                row -> values.add(Long.valueOf(row.get("row").toString().replaceAll("\\D", ""))));
      }
      case "batch", "shards" -> values.addAll(batches(world.folder.resolve(flow)));
      case "custom" -> {
        for (Path manifest : files(world.folder.resolve("custom"))) {
          lines(manifest).stream().skip(1).forEach(values::add);
        }
      }
      default ->
          LocalKafka.read(
              world.broker.servers(),
              flow,
              record ->
                  values.add(
                      Long.valueOf(new String(record.value(), UTF_8).replaceAll("\\D", ""))));
    }
    return values;
  }

  /**
   * Returns each distinct batch's rows, sorted, having checked that one id never had other rows.
   */
  private static List<Long> batches(Path folder) throws IOException {
    Map<String, List<Long>> batches = new HashMap<>();
    for (Path call : files(folder)) {
      List<Long> rows = lines(call);
      assertThat(
              batches.computeIfAbsent(
                  call.getFileName().toString().replaceFirst("_[^_]*$", ""), id -> rows))
          .as("the rows of %s", call)
          .isEqualTo(rows);
    }
    return batches.values().stream().flatMap(List::stream).sorted().toList();
  }

  private void count(String target, List<Long> values, boolean mayRepeat) {
    Set<Long> distinct = new HashSet<>(values);
    long lost = LongStream.range(0, rows).filter(value -> !distinct.contains(value)).count();
    if (lost > 0 || distinct.size() > rows) {
      violations.add(
          target
              + " lacks "
              + lost
              + " rows and has "
              + (distinct.size() + lost - rows)
              + " strange ones");
    } else if (!mayRepeat && values.size() > rows) {
      violations.add(target + " repeats " + (values.size() - rows) + " rows");
    }
  }

  /** Returns the last value of each key that has no tombstone, sorted. */
  private List<Long> replay(String topic) throws Exception {
    Map<String, String> latest = new HashMap<>();
    LocalKafka.read(
        world.broker.servers(),
        topic,
        record ->
            latest.compute(Broker.text(record.key()), (key, old) -> Broker.text(record.value())));
    return latest.values().stream()
        .map(json -> Long.valueOf(json.replaceFirst(".*:(\\d+)}", "$1")))
        .sorted()
        .toList();
  }

  private void checkHighest(String target, Function<Long, Object> key) throws Exception {
    Map<Object, Long> highest = new HashMap<>();
    Rig.numbers(rows).forEach(value -> highest.put(key.apply(value), value));
    if (!read(target).equals(highest.values().stream().sorted().toList())) {
      violations.add(target + " does not hold exactly the highest number of each key");
    }
  }

  /** A version is atomic, so no reader sees part of an epoch if each epoch is in one version. */
  private void checkEpochs() throws IOException {
    var table = new Table(world.folder + "/path");
    List<Long> epochs =
        table.actions("txn").stream().map(txn -> txn.get("version").asLong() >> 28).toList();
    List<Long> expected = new ArrayList<>();
    for (JsonNode commit : table.actions("commitInfo")) {
      if (commit.get("operation").asText().equals("STREAMING UPDATE")) {
        expected.add(
            (expected.isEmpty() ? 0 : expected.getLast())
                + commit.at("/operationParameters/epochs").asLong());
      }
    }
    if (!epochs.equals(expected)) {
      violations.add("the table's versions do not hold each epoch once, in order");
    }
  }

  /** The log forgets its oldest runs, so a very long series of faults cannot be checked. */
  private void checkEventLog() throws IOException {
    List<RunSummary> runs =
        Pipeline.create("numbers", Programs.localEnvironment(1))
            .storage(world.folder + "/storage")
            .eventLog();
    for (String flow : List.of("path", "exact", "custom", "batch", "shards")) {
      if (runs.size() < 100 && world.flows.contains(flow)) {
        long counted = runs.stream().mapToLong(run -> run.flows().get(flow).rows()).sum();
        if (counted != rows) {
          violations.add("the event log counts " + counted + " of " + rows + " rows for " + flow);
        }
      }
    }
  }

  private void checkLeftovers() throws Exception {
    try (Admin admin =
        Admin.create(Map.<String, Object>of("bootstrap.servers", world.broker.servers()))) {
      admin
          .listTransactions(
              new ListTransactionsOptions().filterStates(List.of(TransactionState.ONGOING)))
          .all()
          .get()
          .forEach(open -> violations.add("transaction " + open.transactionalId() + " is open"));
    }
    Stream.of("batch", "shards")
        .flatMap(flow -> files(world.folder.resolve("storage/v1/flows/" + flow + "/sink")).stream())
        .filter(folder -> folder.getFileName().toString().startsWith("spill"))
        .flatMap(folder -> files(folder).stream())
        .forEach(file -> violations.add(file + " remains"));
  }

  private static List<Path> files(Path folder) {
    return Arrays.stream(Objects.requireNonNullElse(folder.toFile().list(), new String[0]))
        .filter(name -> !name.startsWith("."))
        .map(folder::resolve)
        .toList();
  }

  private static List<Long> lines(Path file) throws IOException {
    return Files.readAllLines(file).stream().map(Long::valueOf).toList();
  }
}
