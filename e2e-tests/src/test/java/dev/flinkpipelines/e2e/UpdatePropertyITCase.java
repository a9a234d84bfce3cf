package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.eventually;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Flow;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Draws a query, a sink key, parallelisms and pauses, and compares a Delta table and a compacted
 * topic with the query's result in plain Java. {@code -Dseeds=N} makes a longer run.
 */
class UpdatePropertyITCase {
  /** The table {@code e}. No two events have the same {@code n}. */
  public record Event(long n, long k, long v) {}

  /** A row of any query. */
  private record Result(long k, Long a, long b) {}

  /**
   * A query, and its rows for the events of one {@code k}, newest first.
   *
   * @param keys the sets of columns that are unique in its result
   */
  private record Query(
      String sql, List<String> keys, BiFunction<Long, List<Event>, Stream<Result>> model) {}

  private static final String RANKED =
      "(SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY n DESC) AS place FROM e)";
  private static final String NEWEST = "(SELECT k, MAX(n) AS n FROM e GROUP BY k) AS m";
  private static final String LABELS = "(SELECT n AS id, n * 10 AS label FROM e WHERE n < 4) AS d";

  private static final List<Query> QUERIES =
      List.of(
          new Query(
              "SELECT k, SUM(v) AS a, MAX(n) AS b FROM e GROUP BY k HAVING MOD(SUM(v), 3) <> 0",
              List.of("k", "b", "k,a"),
              (k, events) ->
                  Stream.of(new Result(k, sum(events), events.getFirst().n()))
                      .filter(row -> row.a() % 3 != 0)),
          new Query(
              "SELECT k, label AS a, n AS b FROM "
                  + NEWEST
                  + " JOIN "
                  + LABELS
                  + " ON MOD(n, 5) = id",
              List.of("k", "b", "k,a"),
              (k, events) -> labelled(k, events).filter(row -> row.a() != null)),
          new Query(
              "SELECT k, label AS a, n AS b FROM "
                  + NEWEST
                  + " LEFT JOIN "
                  + LABELS
                  + " ON MOD(n, 5) = id",
              List.of("k", "b"),
              UpdatePropertyITCase::labelled),
          new Query(
              "SELECT k, place AS a, n AS b FROM " + RANKED + " WHERE place <= 3",
              List.of("k,a", "b"),
              (k, events) ->
                  IntStream.range(0, Math.min(3, events.size()))
                      .mapToObj(i -> new Result(k, i + 1L, events.get(i).n()))),
          new Query(
              "SELECT k, v AS a, n AS b FROM " + RANKED + " WHERE place = 1",
              List.of("k", "b", "k,a"),
              (k, events) ->
                  Stream.of(new Result(k, events.getFirst().v(), events.getFirst().n()))),
          // Rows fall in the ranking, and the planner takes their group for a key that needs no
          // help.
          new Query(
              "SELECT k, v AS a, place AS b FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER"
                  + " BY n) AS place FROM (SELECT k, v, MAX(n) AS n FROM e GROUP BY k, v)) WHERE"
                  + " place <= 3",
              List.of("k,a", "k,b"),
              (k, events) -> {
                List<Long> oldestFirst =
                    events.stream().map(Event::v).distinct().toList().reversed();
                return IntStream.range(0, Math.min(3, oldestFirst.size()))
                    .mapToObj(i -> new Result(k, oldestFirst.get(i), i + 1));
              }),
          // The second input is not grouped, so it has one subtask whatever the first has.
          new Query(
              "SELECT k, SUM(v) AS a, MAX(n) AS b FROM e WHERE k > 0 GROUP BY k UNION ALL SELECT 0,"
                  + " SUM(v), MAX(n) FROM e WHERE k = 0",
              List.of("k", "b", "k,a"),
              (k, events) -> Stream.of(new Result(k, sum(events), events.getFirst().n()))));

  @RegisterExtension final Rig rig = new Rig();

  private static long sum(List<Event> events) {
    return events.stream().mapToLong(Event::v).sum();
  }

  private static Stream<Result> labelled(long k, List<Event> events) {
    long newest = events.getFirst().n();
    return Stream.of(new Result(k, newest % 5 < 4 ? newest % 5 * 10 : null, newest));
  }

  private static Event event(long seed, long n, int keys) {
    var random = new SplittableRandom(seed << 32 | n);
    // The first gives the ungrouped input a row, without which its key would be null.
    return new Event(n, n == 0 ? 0 : random.nextInt(keys), random.nextInt(5));
  }

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("seeds", 2L * QUERIES.size()));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void bothSinksEndOnTheQuerysResult(long seed) throws Exception {
    var random = new SplittableRandom(seed);
    Query query = QUERIES.get((int) (seed % QUERIES.size()));
    String key = query.keys().get(random.nextInt(query.keys().size()));
    int count = random.nextInt(100, 600);
    int keys = random.nextInt(5, 60);
    int pauseEvery = random.nextInt(20, 200);
    long pause = random.nextLong(20_000_000);
    var table = new Table(rig.path("table"));
    String topic =
        Broker.topic(
            UUID.randomUUID().toString(),
            random.nextInt(1, 3),
            Map.of("cleanup.policy", "compact"));

    rig.parallelism = random.nextInt(1, 5);
    rig.checkpointEvery(random.nextInt(50, 300))
        .set("execution.buffer-timeout.interval", random.nextInt(1, 50) + " ms")
        .define();
    var sql = StreamTableEnvironment.create(rig.env);
    DataStream<Event> events =
        rig.env
            .fromSequence(0, count - 1)
            .setParallelism(random.nextInt(1, 4))
            .map(n -> {
              LockSupport.parkNanos(n % pauseEvery == 0 ? pause : 0);
              return event(seed, n, keys);
            });
    sql.createTemporaryView("e", rig.pipeline.view("events", events));
    rig.pipeline.createSink("lake", table.sink().keys(key).build());
    rig.pipeline.createSink("log", Broker.sink(topic).json().keyColumns(key).build());
    for (String sink : List.of("lake", "log")) {
      Flow<Row> flow = rig.pipeline.updateFlow(sink, sink, sql.sqlQuery(query.sql()));
      if (random.nextBoolean()) {
        flow.parallelism(random.nextInt(1, 4));
      }
    }
    rig.pipeline.run();

    List<Result> expected =
        Rig.numbers(count).reversed().stream()
            .map(n -> event(seed, n, keys))
            .collect(groupingBy(Event::k))
            .entrySet()
            .stream()
            .flatMap(group -> query.model().apply(group.getKey(), group.getValue()))
            .toList();
    String drawn = "%s by %s".formatted(query.sql(), key);
    assertThat(table.rows())
        .as(drawn)
        .map(row -> Table.JSON.convertValue(row, Result.class))
        .containsExactlyInAnyOrderElementsOf(expected);
    eventually(() ->
        assertThat(Broker.compacted(topic).values())
            .as(drawn)
            .map(json -> Table.JSON.readValue(json, Result.class))
            .containsExactlyInAnyOrderElementsOf(expected));
  }
}
