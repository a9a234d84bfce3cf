package dev.flinkpipelines.e2e;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.Flow;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.internal.query.ResultRows;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Materialized views against a plain model, while their inputs grow and change. */
class MaterializedViewITCase {
  @RegisterExtension final Rig rig = new Rig();

  /**
   * A version of an order. Its shop may be null or empty, and many are equal but for their number.
   */
  public record Order(long number, long id, String shop, long amount, List<String> tags) {
    static Order of(long number) {
      var random = new SplittableRandom(number);
      String shop = Arrays.asList("a", "b", "c", "", null).get(random.nextInt(5));
      return new Order(
          number, random.nextInt(25), shop, random.nextInt(6), List.of("t" + number % 2));
    }
  }

  private record View(String sql, Map<String, String> options, Supplier<Stream<List<?>>> model) {}

  private List<Order> orders = List.of();

  private Collection<Order> latest() {
    return orders.stream().collect(toMap(Order::id, order -> order, (_, later) -> later)).values();
  }

  private static Map<Optional<String>, List<Order>> byShop(Collection<Order> orders) {
    return orders.stream().collect(groupingBy(order -> Optional.ofNullable(order.shop())));
  }

  private static long total(List<Order> orders) {
    return orders.stream().mapToLong(Order::amount).sum();
  }

  private static List<?> row(Object... values) {
    return Arrays.asList(values);
  }

  private static List<Order> best(List<Order> orders) {
    return orders.stream()
        .sorted(Comparator.comparingLong(Order::amount).thenComparingLong(Order::number).reversed())
        .limit(2)
        .toList();
  }

  private Map<String, View> views() {
    String ranked =
        "(SELECT *, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY amount DESC, number DESC) AS"
            + " place FROM latest) WHERE place <= 2";
    Map<String, View> views = new LinkedHashMap<>();
    views.put(
        "totals",
        new View(
            "SELECT SUM(amount) AS total, shop, MIN(amount) AS low FROM latest GROUP BY shop",
            Map.of(),
            () ->
                byShop(latest()).values().stream()
                    .map(all ->
                        row(
                            total(all),
                            all.getFirst().shop(),
                            all.stream().mapToLong(Order::amount).min().orElseThrow()))));
    views.put(
        "partitioned",
        new View(
            "SELECT shop, COUNT(*) AS n FROM orders GROUP BY shop",
            Map.of("partitionBy", "shop"),
            () ->
                byShop(orders).values().stream()
                    .map(all ->
                        row(
                            "".equals(all.getFirst().shop()) ? null : all.getFirst().shop(),
                            all.size()))));
    views.put(
        "overall",
        new View(
            "SELECT SUM(total) AS total, COUNT(*) AS n FROM totals",
            Map.of(),
            () -> Stream.of(row(total(List.copyOf(latest())), byShop(latest()).size()))));
    views.put(
        "busy",
        new View(
            "SELECT id FROM orders GROUP BY id HAVING MOD(COUNT(*), 2) = 0",
            Map.of(),
            () ->
                orders.stream().collect(groupingBy(Order::id)).values().stream()
                    .filter(all -> all.size() % 2 == 0)
                    .map(all -> row(all.getFirst().id()))));
    views.put(
        "newest",
        new View(
            "SELECT id, amount, tags FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY"
                + " number DESC) AS place FROM orders) WHERE place = 1",
            Map.of(),
            () -> latest().stream().map(order -> row(order.id(), order.amount(), order.tags()))));
    views.put(
        "podium",
        new View(
            "SELECT shop, place, id FROM " + ranked,
            Map.of(),
            () ->
                byShop(latest()).values().stream()
                    .map(MaterializedViewITCase::best)
                    .flatMap(best ->
                        best.stream()
                            .map(
                                order -> row(order.shop(), best.indexOf(order) + 1, order.id())))));
    views.put(
        "best",
        new View(
            "SELECT amount, tags FROM " + ranked,
            Map.of(),
            () ->
                byShop(latest()).values().stream()
                    .flatMap(all -> best(all).stream())
                    .map(order -> row(order.amount(), order.tags()))));
    views.put(
        "joined",
        new View(
            "SELECT o.shop, l.amount FROM orders o LEFT JOIN (SELECT * FROM latest WHERE amount >"
                + " 2) l ON o.id = l.id",
            Map.of(),
            () ->
                orders.stream()
                    .map(order ->
                        row(
                            order.shop(),
                            latest().stream()
                                .filter(last -> last.id() == order.id() && last.amount() > 2)
                                .map(Order::amount)
                                .findAny()
                                .orElse(null)))));
    views.put(
        "pairs",
        new View(
            "SELECT a.id, b.id AS next_id FROM orders a JOIN orders b ON a.number + 1 = b.number",
            Map.of(),
            () ->
                orders.stream()
                    .skip(1)
                    .map(order -> row(Order.of(order.number() - 1).id(), order.id()))));
    views.put(
        "screened",
        new View(
            "SELECT amount FROM latest",
            Map.of(),
            () ->
                latest().stream()
                    .filter(order -> order.amount() > 1)
                    .map(order -> row(order.amount()))));
    return views;
  }

  private Pipeline orders() {
    Pipeline pipeline = rig.defineWithTables();
    pipeline.streamingTable("orders");
    pipeline.appendFlow(
        "ingest", "orders", rig.numbersFrom(rig.fileSource().build()).map(Order::of));
    return pipeline;
  }

  @Test
  void viewsStayEqualToTheirQueries() throws Exception {
    for (int rows : List.of(40, 43, 120)) {
      rig.addFile(orders.size(), rows);
      orders = LongStream.range(0, rows).mapToObj(Order::of).toList();
      rig.parallelism = 1 + rows % 2;
      Pipeline pipeline = orders();
      pipeline.streamingTable("latest", Map.of("keys", "id", "sequenceBy", "number"));
      pipeline.appendFlow("upsert", "latest", "SELECT * FROM orders");
      views()
          .forEach((name, view) -> {
            Flow<Row> flow = pipeline.materializedView(name, view.options(), view.sql());
            if (name.equals("screened")) {
              flow.expectOrDrop("large", row -> row.<Long>getFieldAs(0) > 1);
            }
          });
      pipeline.runAvailable();
      for (Map.Entry<String, View> view : views().entrySet()) {
        assertThat(rig.table(view.getKey()).lines())
            .as("%s after %d rows", view.getKey(), rows)
            .isEqualTo(view.getValue().model().get().map(List::toString).sorted().toList());
        assertThat(rig.table(view.getKey()).resets()).isZero();
      }
    }
    assertThat(rig.table("pairs").actions("remove")).isEmpty();
  }

  private void run(String sql) throws Exception {
    Pipeline pipeline = orders();
    pipeline.materializedView("gold", sql);
    pipeline.materializedView("size", "SELECT COUNT(*) AS n FROM gold");
    pipeline.runAvailable();
  }

  @Test
  void aViewIsRebuiltWhenItsQueryChangesAndOnlyThen() throws Exception {
    rig.addFile(0, 10);
    run("SELECT number FROM orders WHERE number < 4");
    run("select number -- the same\r\n  from `orders` where number<4");
    assertThat(rig.table("gold").resets()).isZero();

    run("SELECT MOD(number, 2) AS odd, COUNT(*) AS n FROM orders GROUP BY MOD(number, 2)");
    assertThat(rig.table("gold").lines()).containsExactly("[0, 5]", "[1, 5]");
    assertThat(rig.table("size").lines()).containsExactly("[2]");
    assertThat(rig.table("orders").resets()).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT id, NOW() AS seen FROM orders                                 | its query calls NOW
          SELECT id FROM orders WHERE CURRENT_DATE > DATE '2001-01-01'         | its query calls CURRENT_DATE
          SELECT id, RAND() AS luck FROM orders                                | its query calls RAND
          SELECT /*+ STATE_TTL('orders' = '1d') */ id FROM orders GROUP BY id  | the hint STATE_TTL
          SELECT id FROM orders ORDER BY amount                                | cannot be planned
          SELECT * FROM gold                                                   | part of a cycle
          """)
  void aQueryThatCannotBeKeptRightIsRefused(String sql, String reason) {
    orders().materializedView("gold", sql);
    Rig.assertRefused(rig.pipeline::validate).hasMessageContainingAll("Flow 'gold'", reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT SUM(c), b, a FROM t GROUP BY a, b HAVING COUNT(*) > 1                                  | [2, 1]
          SELECT DISTINCT b FROM t                                                                      | [0]
          SELECT SUM(c), a FROM t GROUP BY a, b                                                         | []
          SELECT a, SUM(c) FROM t GROUP BY ROLLUP (a)                                                   | []
          SELECT c, a FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY a ORDER BY b) n FROM t) WHERE n = 1 | [1]
          SELECT n, a FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY a ORDER BY b) n FROM t) WHERE n < 3 | [1, 0]
          SELECT c, a FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY a ORDER BY b) n FROM t) WHERE n < 3 | []
          SELECT a, e FROM (SELECT a, ARRAY_AGG(b) AS bs FROM t GROUP BY a), UNNEST(bs) AS u (e)        | []
          """)
  void theKeyComesFromTheQuery(String sql, String key) {
    rig.define();
    var tables = StreamTableEnvironment.create(rig.env);
    tables.createTemporaryView(
        "t", tables.fromDataStream(rig.env.fromData(Tuple3.of(1, 2, 3))).as("a", "b", "c"));
    assertThat(ResultRows.key(tables.toChangelogStream(tables.sqlQuery(sql)).getTransformation()))
        .hasToString(key);
  }

  @Test
  void columnsThatAQueryUsesWithoutNamingThemAreRead() throws Exception {
    rig.addFile(0, 10);
    Pipeline pipeline = orders();
    pipeline.materializedView(
        "natural",
        "SELECT COUNT(*) AS n FROM orders a NATURAL JOIN (SELECT CAST(3 AS BIGINT) AS number) b");
    pipeline.materializedView("aliased", "SELECT MAX(a) AS n FROM orders AS o (a, b, c, d, e)");
    pipeline.materializedView(
        "starred", "SELECT COUNT(*) AS n FROM (SELECT DISTINCT * FROM orders)");
    pipeline.runAvailable();
    assertThat(rig.table("natural").lines()).containsExactly("[1]");
    assertThat(rig.table("aliased").lines()).containsExactly("[9]");
    assertThat(rig.table("starred").lines()).containsExactly("[10]");
  }

  @Test
  void anAggregateWithoutGroupsHasARowAlsoWhileItsInputIsEmpty() throws Exception {
    for (int rows = 1; rows <= 3; rows++) {
      rig.addFile(rows - 1, rows);
      Pipeline pipeline = orders();
      pipeline.materializedView("size", "SELECT COUNT(*) AS n FROM orders");
      pipeline.materializedView(
          "even", "SELECT COUNT(*) + 10 AS n, MAX(n) AS most FROM size WHERE MOD(n, 2) = 0");
      pipeline.materializedView(
          "above",
          "SELECT number FROM orders WHERE number >= (SELECT COUNT(*) FROM size WHERE n = 2)");
      pipeline.runAvailable();
      assertThat(rig.table("even").lines()).containsExactly(rows == 2 ? "[11, 2]" : "[10, null]");
      assertThat(rig.table("above").rows()).hasSize(rows == 2 ? 1 : rows);
    }
  }
}
