package dev.flinkpipelines.e2e;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** The steps of {@link SparkWalkITCase}, and the model that they are held against. */
final class SparkWalk {
  private static final TypeInformation<Row> TYPE =
      Types.ROW_NAMED(
          new String[] {"id", "part", "amount", "day"},
          Types.LONG,
          Types.STRING,
          Types.INT,
          Types.LOCAL_DATE);
  private static final List<String> LAYOUTS =
      List.of("", "PARTITIONED BY (part)", "CLUSTER BY (id)", "PARTITIONED BY (part)");

  /** Each is set on about half the tables. */
  private static final List<String> FEATURES =
      List.of(
          "delta.checkpointPolicy = 'v2'",
          "delta.columnMapping.mode = 'name'",
          "delta.enableInCommitTimestamps = true",
          "delta.checkpoint.writeStatsAsJson = false",
          "delta.setTransactionRetentionDuration = '10 days'",
          "delta.randomizeFilePrefixes = true",
          "delta.enableChangeDataFeed = true",
          "delta.enableRowTracking = true");

  private record Item(String part, int amount, LocalDate day) {}

  /** A flow whose rows the walk hands it. */
  private record Input(String flow, Feed feed, Shared<List<Row>> rows) {
    Input(String flow) {
      this(flow, new Feed(), Shared.of(new CopyOnWriteArrayList<>()));
    }

    DataStream<Row> in(StreamExecutionEnvironment env) {
      Shared<List<Row>> given = rows;
      return feed.in(env).map(n -> given.get().get(n.intValue()), TYPE);
    }
  }

  private final Rig rig;
  private final Random random;
  private final Table table;
  private final String name;
  private final ShadowLog shadow;
  private final Replica replica;
  private final boolean upserts;
  private final Input appends = new Input("appends");
  private final Input changes = new Input("changes");
  private final NavigableMap<Long, Item> model = new TreeMap<>();

  /** The model at versions that are inside the log's retention. */
  private final NavigableMap<Long, Map<Long, Item>> history = new TreeMap<>();

  private final List<String> trail = new ArrayList<>();
  private final Map<String, Integer> counts = new TreeMap<>();

  /** A run counts only its own commits. */
  private final Map<Input, Integer> sentInRun = new HashMap<>();

  private long nextId;
  private long expired = -1;

  /** The oldest file of a log that has expired, which is there until the log is cleaned. */
  private Optional<Path> uncleaned = Optional.empty();

  SparkWalk(Rig rig, long seed) throws Exception {
    this.rig = rig;
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.table = new Table(rig.path("table"));
    this.name = Spark.name(table);
    this.shadow = new ShadowLog(table, new Table(rig.path("shadow")));
    this.replica = new Replica(table);
    this.upserts = seed % 4 != 2;
    List<String> properties =
        new ArrayList<>(FEATURES.stream().filter(_ -> random.nextBoolean()).toList());
    properties.add("delta.enableDeletionVectors = " + (upserts || random.nextBoolean()));
    spark(
        "CREATE TABLE %s (id BIGINT, part STRING, amount INT, day DATE) USING delta "
            + pick(LAYOUTS)
            + " TBLPROPERTIES (delta.enableTypeWidening = true, delta.checkpointInterval = 3,"
            + " delta.checkpoint.writeStatsAsStruct = true, "
            + String.join(", ", properties)
            + ")");
    start();
  }

  private void start() throws Exception {
    rig.parallelism = random.nextInt(1, 4);
    rig.set("restart-strategy.type", "none")
        .define()
        .createSink("lake", table.sink().autoCompact(true).build());
    rig.pipeline.appendFlow(appends.flow(), "lake", appends.in(rig.env));
    if (upserts) {
      rig.pipeline.createSink("keyed", table.sink().keys("id").build());
      rig.pipeline.updateFlow(changes.flow(), "keyed", changes.in(rig.env));
    }
    replica.follow(rig);
    sentInRun.clear();
    rig.start();
    rig.awaitRunning();
  }

  void step() throws Exception {
    int draw = random.nextInt(100);
    if (draw < 25 || (draw < 55 && !upserts)) {
      append();
    } else if (draw < 55) {
      upsert();
    } else if (draw < 58) {
      expireTheLog();
    } else {
      letSparkWork();
    }
    history.put(table.version(), Map.copyOf(model));
    history.headMap(expired, true).clear();
    counts.merge("checkpoints compared", shadow.compareNewCheckpoints(trail), Integer::sum);
    assertSparkReadsTheModel();
    assertTheSourceReadsTheModel();
  }

  private void assertTheSourceReadsTheModel() throws Exception {
    Rig.eventually(() -> {
      if (rig.run.isDone()) {
        rig.run.awaitTermination();
      }
      assertThat(replica.rows().get()).as(trail::toString).isEqualTo(printed(model));
    });
    if (!history.isEmpty()) {
      long older = pick(List.copyOf(history.keySet()));
      assertThat(replica.at(older, rig))
          .as("version %d after %s", older, trail)
          .isEqualTo(printed(history.get(older)));
    }
  }

  private static Map<Long, String> printed(Map<Long, Item> items) {
    return items.entrySet().stream()
        .collect(
            Collectors.toMap(
                Map.Entry::getKey,
                row ->
                    row.getValue().part()
                        + " "
                        + row.getValue().amount()
                        + " "
                        + row.getValue().day()));
  }

  /** Returns how often each thing happened. */
  Map<String, Integer> finish() throws Exception {
    rig.run.stop();
    counts.merge("checkpoints compared", shadow.compareNewCheckpoints(trail), Integer::sum);
    assertSparkReadsTheModel();
    counts.put("compactions", shadow.compactions());
    counts.put(
        "commits cleaned",
        (int)
            LongStream.range(0, table.version())
                .mapToObj(table::commitFile)
                .filter(Files::notExists)
                .count());
    return counts;
  }

  private void append() throws Exception {
    send(appends, newItems(), Set.of());
  }

  private void upsert() throws Exception {
    Map<Long, Item> items = changedItems();
    send(
        changes,
        items,
        items.keySet().stream().filter(_ -> random.nextInt(4) == 0).collect(toSet()));
  }

  private void send(Input input, Map<Long, Item> items, Set<Long> deleted) throws Exception {
    note("our " + input.flow(), items + " less " + deleted);
    List<Row> rows = input.rows().get();
    items.forEach((id, item) ->
        rows.add(
            Row.ofKind(
                deleted.contains(id) ? RowKind.DELETE : RowKind.INSERT,
                id,
                item.part(),
                item.amount(),
                item.day())));
    boolean mayClean = uncleaned.filter(Files::exists).isPresent();
    rig.checkpoint(input.feed().upTo(rows.size()));
    rig.run.awaitCommit(
        input.flow(), sentInRun.merge(input, items.size(), Integer::sum), Rig.PATIENCE);
    model.putAll(items);
    model.keySet().removeAll(deleted);
    if (mayClean) {
      awaitBackgroundWork();
    }
  }

  /**
   * The whole log has just expired, with the checkpoint that readers start from. No engine's reader
   * survives the deletion of that between its listing and its read. A helper thread that is at work
   * has its task's name after its own.
   */
  private static void awaitBackgroundWork() {
    await()
        .atMost(Rig.PATIENCE)
        .during(Duration.ofMillis(300))
        .pollInterval(Duration.ofMillis(20))
        .until(() ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(
                    thread -> thread.getName().matches("pipelines-(upkeep|compaction)-\\d+ .*")));
  }

  /** Lets the log's retention pass, as between two runs. Either engine may then clean it. */
  private void expireTheLog() throws Exception {
    note("log expiries", "");
    rig.run.stop();
    counts.merge("checkpoints compared", shadow.compareNewCheckpoints(trail), Integer::sum);
    for (String file : table.log()) {
      Table.age(Path.of(table.path(), "_delta_log", file), 40);
    }
    expired = table.version();
    uncleaned =
        Optional.of(
            Path.of(
                table.path(),
                "_delta_log",
                table.log().stream()
                    .filter(file -> file.matches("\\d.*"))
                    .findFirst()
                    .orElseThrow()));
    start();
  }

  private void letSparkWork() throws Exception {
    long from = random.nextLong(nextId + 1);
    LongPredicate chosen = id -> id >= from && id < from + 12 && id % 2 == 0;
    String where = " WHERE id >= " + from + " AND id < " + (from + 12) + " AND MOD(id, 2) = 0";
    switch (random.nextInt(9)) {
      case 0 -> {
        Map<Long, Item> items = newItems();
        spark("INSERT INTO %s (id, part, amount, day) " + values(items), () -> model.putAll(items));
      }
      case 1 -> spark("DELETE FROM %s" + where, () -> model.keySet().removeIf(chosen::test));
      case 2 ->
          spark(
              "UPDATE %s SET amount = amount + 1" + where,
              () ->
                  model.replaceAll((id, item) ->
                      chosen.test(id)
                          ? new Item(item.part(), item.amount() + 1, item.day())
                          : item));
      case 3 -> {
        Map<Long, Item> items = changedItems();
        spark(
            "MERGE INTO %s t USING (SELECT * FROM "
                + values(items)
                + " AS v(id, part, amount, day)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET part"
                + " = s.part, amount = s.amount, day = s.day WHEN NOT MATCHED THEN INSERT (id,"
                + " part, amount, day) VALUES (s.id, s.part, s.amount, s.day)",
            () -> model.putAll(items));
      }
      case 4 -> spark("OPTIMIZE %s");
      case 5 -> {
        note("Spark's checkpoints", "");
        Spark.checkpoint(table, table.version());
      }
      case 6 -> {
        shadow.ageCommittedFiles();
        spark("VACUUM %s");
      }
      default ->
          spark(
              "ALTER TABLE %s "
                  + pick(
                      List.of(
                          "ADD COLUMN extra" + trail.size() + " TIMESTAMP",
                          "ALTER COLUMN amount TYPE BIGINT",
                          "SET TBLPROPERTIES (delta.checkpoint.writeStatsAsJson = "
                              + random.nextBoolean()
                              + ")",
                          "SET TBLPROPERTIES (delta.checkpointInterval = "
                              + random.nextInt(2, 8)
                              + ")")));
    }
  }

  private void spark(String statement) throws IOException {
    spark(statement, () -> {});
  }

  /** Our compaction runs in the background, and Spark may lose to it. */
  private void spark(String statement, Runnable effect) throws IOException {
    note("Spark's " + statement.replaceFirst(" .*", ""), statement);
    try {
      Spark.sql(statement.replace("%s", name));
      effect.run();
    } catch (IOException e) {
      assertThat(e)
          .as(trail::toString)
          .hasMessageMatching("failed io.delta.exceptions.Concurrent.*");
      note("races that Spark lost", "");
    }
  }

  /** Data skipping has nothing to go by in the whole reads, and bounds in the others. */
  private void assertSparkReadsTheModel() throws IOException {
    long older = history.isEmpty() ? -1 : pick(List.copyOf(history.keySet()));
    long from = random.nextLong(nextId + 1);
    int amount = random.nextInt(100);
    String filter =
        " WHERE id BETWEEN %d AND %d AND amount >= %d".formatted(from, from + 30, amount);
    List<String> queries = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    for (boolean latest : history.isEmpty() ? List.of(true) : List.of(true, false)) {
      for (boolean skips : List.of(true, false)) {
        String source = name + (latest ? "" : " VERSION AS OF " + older) + (skips ? filter : "");
        int read = queries.size();
        queries.add(
            "SELECT concat_ws(' ', %d, id, part, amount, day) AS row FROM %s"
                .formatted(read, source));
        (latest ? model : history.get(older))
            .forEach((id, item) -> {
              if (!skips || (id >= from && id <= from + 30 && item.amount() >= amount)) {
                expected.add(
                    "{\"row\":\"%d %d %s %d %s\"}"
                        .formatted(read, id, item.part(), item.amount(), item.day()));
              }
            });
      }
    }
    assertThat(Spark.sql(String.join(" UNION ALL ", queries)))
        .as(() -> queries + " after\n" + String.join("\n", trail))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  private Map<Long, Item> newItems() {
    Map<Long, Item> items = new TreeMap<>();
    for (int left = random.nextInt(1, 8); left > 0; left--) {
      items.put(nextId++, item());
    }
    return items;
  }

  private Map<Long, Item> changedItems() {
    Map<Long, Item> items = newItems();
    random.longs(4, 0, nextId).forEach(id -> items.put(id, item()));
    return items;
  }

  private Item item() {
    return new Item(
        pick(List.of("a", "a", "a", "b c", "%é")),
        random.nextInt(100),
        LocalDate.of(random.nextInt(1, 3000), 6, 15));
  }

  private static String values(Map<Long, Item> items) {
    return items.entrySet().stream()
        .map(row ->
            "(%dL, '%s', %d, DATE'%s')"
                .formatted(
                    row.getKey(),
                    row.getValue().part(),
                    row.getValue().amount(),
                    row.getValue().day()))
        .collect(joining(", ", "VALUES ", ""));
  }

  private <E> E pick(List<E> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private void note(String kind, String detail) {
    counts.merge(kind, 1, Integer::sum);
    trail.add("after version %d, %s: %s".formatted(table.version(), kind, detail));
  }
}
