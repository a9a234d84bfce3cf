package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.flinkpipelines.Pipeline;
import dev.flinkpipelines.examples.recipes.GoodAndBad;
import dev.flinkpipelines.examples.recipes.LinesFormat;
import dev.flinkpipelines.examples.recipes.NightlyLoad;
import dev.flinkpipelines.examples.recipes.Order;
import dev.flinkpipelines.examples.recipes.OrdersMedallion;
import dev.flinkpipelines.examples.recipes.Webhook;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The recipes that the manual links to. */
class RecipesITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();

  @Test
  void aFileFormatFromTheServiceLoaderIsExactAcrossACrash() throws Exception {
    rig.define().createSink("out", "Lines", Map.of("FOLDER", rig.path("lines")));
    rig.pipeline.appendFlow("rows", "out", feed.in(rig.env).map(String::valueOf));
    rig.crashAndFinish(feed);
    assertThat(rig.linesIn("lines")).isEqualTo(numbers(300));
  }

  @Test
  void aCustomFormatGetsTheSameChecks() {
    rig.define().register(new LinesFormat()).createSink("out", "lines", Map.of("foldr", "x"));
    rig.pipeline.appendFlow("rows", "out", feed.in(rig.env));
    assertRefused(rig.pipeline::validate)
        .hasMessageContainingAll(
            "Did you mean 'folder'?", "'folder' is required", "takes java.lang.String");
  }

  @Test
  void everyRowReachesAnHttpServerThatFailsAtTimesWithinTheInFlightLimit() throws Exception {
    Set<Long> received = new ConcurrentSkipListSet<>();
    var requests = new AtomicInteger();
    var open = new AtomicInteger();
    var mostOpen = new AtomicInteger();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    ExecutorService threads = Executors.newCachedThreadPool();
    server.setExecutor(threads);
    server.createContext(
        "/",
        exchange -> {
          mostOpen.accumulateAndGet(open.incrementAndGet(), Math::max);
          List<Long> rows =
              new String(exchange.getRequestBody().readAllBytes(), UTF_8)
                  .lines()
                  .map(Long::valueOf)
                  .toList();
          boolean fails = requests.incrementAndGet() % 7 == 0 || rows.size() > 100;
          if (!fails) {
            received.addAll(rows);
          }
          open.decrementAndGet();
          exchange.sendResponseHeaders(fails ? 503 : 204, -1);
          exchange.close();
        });
    server.start();
    try {
      rig.parallelism = 1;
      rig.define(
          Webhook.sink(URI.create("http://127.0.0.1:" + server.getAddress().getPort())),
          env -> feed.in(env).map(String::valueOf));
      rig.start();
      rig.checkpoint(feed.upTo(1050));
      assertThat(received)
          .as("a checkpoint waits for its rows")
          .isEqualTo(Set.copyOf(numbers(1050)));
      feed.upTo(3000).end();
      rig.run.awaitTermination();
    } finally {
      server.stop(0);
      threads.shutdown();
    }
    assertThat(received).containsExactlyElementsOf(numbers(3000));
    assertThat(mostOpen.get()).isBetween(1, 4);
  }

  @Test
  void aHandlerSendsGoodRowsToDeltaAndBadRowsToKafka() throws Exception {
    var table = new Table(rig.path("table"));
    String topic = Broker.topic(1);
    GoodAndBad.addSink(rig.define(), table.path(), Broker.KAFKA.servers(), topic);
    rig.pipeline.appendFlow(
        "orders", "split", feed.in(rig.env).map(id -> new Order(id, "c", id == 250 ? -1 : id)));
    rig.crashAndFinish(feed);
    assertThat(table.rows())
        .extracting(row -> row.get("id"))
        .containsExactlyInAnyOrderElementsOf(
            numbers(300).stream().filter(id -> id != 250).toList());
    assertThat(Broker.values(topic))
        .containsExactly("{\"id\":250,\"customer\":\"c\",\"amount\":-1}");
  }

  @Test
  void aMedallionOverKafkaKeepsBronzeThroughARefresh() throws Exception {
    String order = "{\"customer\": \"a\", \"amount\": %s}";
    rig.write(
        Broker.sink(Broker.topic("orders", 1, Map.of())).build(),
        env ->
            env.fromData(
                order.formatted(5),
                order.formatted(-1),
                "no JSON",
                order.formatted("\"free\""),
                order.formatted(2.5)));
    for (boolean refreshes : List.of(false, true)) {
      rig.define();
      Pipeline pipeline = OrdersMedallion.define(rig.env, Broker.KAFKA.servers(), rig.path("lake"));
      (refreshes ? pipeline.fullRefreshAll() : pipeline).runAvailable();
      assertThat(new Table(rig.path("lake/tables/gold")).lines()).containsExactly("[a, 7.50]");
    }
    var bronze = new Table(rig.path("lake/tables/bronze"));
    assertThat(bronze.rows()).hasSize(5);
    assertThat(bronze.resets()).isZero();
  }

  @Test
  void aNightlyLoadTakesEachFileOnce() throws Exception {
    Path inbox = Files.createDirectory(rig.folder.resolve("inbox"));
    String[] arguments = {inbox.toString(), rig.folder.toString()};
    Files.writeString(inbox.resolve("1.csv"), "\uFEFF1, a ,5\r\n\r\n");
    NightlyLoad.main(arguments);
    assertThat(rig.table("totals").lines()).containsExactly("[a, 5]");

    Files.writeString(inbox.resolve("2.csv"), "2,a,five\n");
    assertRefused(() -> NightlyLoad.main(arguments)).hasMessageContaining("2,a,five");
    Files.writeString(inbox.resolve("2.csv"), "2,a,5\n");
    NightlyLoad.main(arguments);
    assertThat(rig.table("totals").lines()).containsExactly("[a, 10]");
  }
}
