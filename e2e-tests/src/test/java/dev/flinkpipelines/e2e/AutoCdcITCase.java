package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.CdcFlow;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.SinkSpec;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.types.Row;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** AUTO CDC: the documented example, its targets, and what it refuses. */
class AutoCdcITCase {
  /** The example of Databricks' documentation, in its order of arrival. */
  private static final List<User> EXAMPLE =
      List.of(
          new User(124, "Oaxaca", "INSERT", 1),
          new User(123, "Monterrey", "INSERT", 1),
          new User(125, "Tijuana", "INSERT", 2),
          new User(126, "Cancun", "INSERT", 2),
          new User(123, null, "DELETE", 6),
          new User(125, "Guadalajara", "UPDATE", 6),
          new User(125, "Mexicali", "UPDATE", 5),
          new User(123, "Chihuahua", "UPDATE", 5));

  @RegisterExtension final Rig rig = new Rig();

  private final Table out = new Table(rig.path("out"));

  public record User(Integer id, String city, String operation, Integer sequence) {}

  public record Item(
      Instant id,
      BigDecimal price,
      Map<String, List<Integer>> sizes,
      User owner,
      LocalDate day,
      double rank) {}

  public record Wider(
      Integer id, String city, String country, String operation, Integer sequence) {}

  private CdcFlow<User> flow(String target, DataStream<User> users) {
    return rig.pipeline
        .autoCdcFlow(target, target, users)
        .keys("id")
        .sequenceBy("sequence")
        .deleteWhen(user -> user.operation().equals("DELETE"))
        .exceptColumns("operation", "sequence");
  }

  private CdcFlow<User> into(SinkSpec sink, List<User> users) {
    rig.parallelism = 1;
    rig.define().createSink("out", sink);
    return flow("out", rig.env.fromData(users));
  }

  /**
   * Reads users from lines of numbers: the id, and in the last digit the sequence, which deletes if
   * it is odd.
   */
  private CdcFlow<User> fromFiles() {
    rig.define().createSink("out", out.sink().build());
    return flow(
        "out",
        rig.numbersFrom(rig.fileSource().build())
            .map(n ->
                new User(
                    (int) (n / 10), "c" + n, n % 2 == 1 ? "DELETE" : "UPDATE", (int) (n % 10))));
  }

  @Test
  void theDocumentedExampleGivesItsDocumentedTables() throws Exception {
    rig.parallelism = 1;
    rig.defineWithTables();
    Stream.of("latest", "truncated", "history", "untracked").forEach(rig.pipeline::streamingTable);
    flow("latest", rig.env.fromData(EXAMPLE));
    flow(
            "truncated",
            rig.env.fromData(
                Stream.concat(EXAMPLE.stream(), Stream.of(new User(null, null, "TRUNCATE", 3)))
                    .toList()))
        .truncateWhen(user -> user.operation().equals("TRUNCATE"));
    flow("history", rig.env.fromData(EXAMPLE)).storedAsScdType(2);
    flow("untracked", rig.env.fromData(EXAMPLE)).storedAsScdType(2).trackHistoryExcept("city");
    rig.pipeline.materializedView("current", "SELECT id FROM history WHERE __END_AT IS NULL");
    rig.pipeline.runAvailable();

    assertThat(rig.table("latest").lines())
        .containsExactly("[124, Oaxaca]", "[125, Guadalajara]", "[126, Cancun]");
    assertThat(rig.table("truncated").lines()).containsExactly("[125, Guadalajara]");
    assertThat(rig.table("history").lines())
        .containsExactly(
            "[123, Chihuahua, 5, 6]",
            "[123, Monterrey, 1, 5]",
            "[124, Oaxaca, 1, null]",
            "[125, Guadalajara, 6, null]",
            "[125, Mexicali, 5, 6]",
            "[125, Tijuana, 2, 5]",
            "[126, Cancun, 2, null]");
    assertThat(rig.table("untracked").lines())
        .containsExactly(
            "[123, Chihuahua, 1, 6]",
            "[124, Oaxaca, 1, null]",
            "[125, Guadalajara, 2, null]",
            "[126, Cancun, 2, null]");
    assertThat(rig.table("current").lines()).containsExactly("[124]", "[125]", "[126]");
  }

  @Test
  void aTopicAndAHandlerGetTheChangesInOrder() throws Exception {
    String topic = Broker.topic(2);
    rig.checkpointEvery(200);
    into(Broker.sink(topic).json().build(), EXAMPLE);
    Shared<List<String>> seen = Shared.of(new CopyOnWriteArrayList<>());
    rig.pipeline.foreachSink("handler", Row.class, row -> seen.get().add(row.toString()));
    flow("handler", rig.env.fromData(EXAMPLE).filter(user -> user.id() == 123));
    rig.pipeline.run();
    assertThat(Broker.compacted(topic).values())
        .containsExactlyInAnyOrder(
            "{\"id\":124,\"city\":\"Oaxaca\"}",
            "{\"id\":125,\"city\":\"Guadalajara\"}",
            "{\"id\":126,\"city\":\"Cancun\"}");
    assertThat(seen.get()).containsExactly("+I[123, Monterrey]", "-D[123, Monterrey]");
  }

  @Test
  void everyTypeOfColumnComesThrough() throws Exception {
    rig.define().createSink("out", out.sink().build());
    rig.pipeline
        .autoCdcFlow(
            "out",
            "out",
            rig.env
                .fromSequence(0, 1)
                .map(n ->
                    n == 0
                        ? new Item(
                            Instant.EPOCH,
                            new BigDecimal("-1.5"),
                            Map.of("a", List.of(1)),
                            EXAMPLE.getFirst(),
                            LocalDate.EPOCH,
                            -0.5)
                        : new Item(Instant.EPOCH, new BigDecimal("-2"), null, null, null, 7)))
        .keys("id")
        .sequenceBy("price");
    rig.pipeline.run();
    assertThat(out.lines())
        .containsExactly(
            "[1970-01-01T00:00:00Z, -1.500000000000000000, {a=[1]}, {id=124, city=Oaxaca,"
                + " operation=INSERT, sequence=1}, 1970-01-01, -0.5]");
  }

  @Test
  void ofEqualSequencesTheSameOneWinsInAnyOrder() throws Exception {
    List<User> rivals =
        List.of(
            new User(1, "a", "UPDATE", 1),
            new User(1, null, "DELETE", 1),
            new User(1, "b", "UPDATE", 1));
    rig.parallelism = 1;
    rig.defineWithTables();
    for (int type : List.of(1, 2)) {
      Stream.of("forth" + type, "back" + type).forEach(rig.pipeline::streamingTable);
      flow("forth" + type, rig.env.fromData(rivals)).storedAsScdType(type);
      flow("back" + type, rig.env.fromData(rivals.reversed().stream().toList()))
          .storedAsScdType(type);
    }
    rig.pipeline.run();
    assertThat(rig.table("forth1").lines())
        .containsExactly("[1, b]")
        .isEqualTo(rig.table("back1").lines());
    assertThat(rig.table("forth2").lines())
        .containsExactly("[1, b, 1, null]")
        .isEqualTo(rig.table("back2").lines());
  }

  @Test
  void aNullKeyOrSequenceIsAReject() throws Exception {
    List<User> users =
        List.of(
            new User(null, "a", "UPDATE", 1),
            new User(1, "b", "UPDATE", null),
            new User(2, "c", "UPDATE", 1),
            new User(2, "", "UPDATE", 2));
    into(out.sink().build(), users);
    assertRefused(rig.pipeline::run).hasMessageContainingAll("Flow 'out'", "column 'id' is null");

    var bad = new Table(rig.path("bad"));
    into(out.sink().build(), users)
        .flow()
        .expectOrDrop("named", user -> !user.city().isEmpty())
        .quarantineRejects("bad");
    rig.pipeline.createSink("bad", bad.sink().build());
    rig.pipeline.run();
    assertThat(out.lines()).containsExactly("[2, c]");
    assertThat(bad.rows()).hasSize(2);
  }

  @Test
  void anIgnoredNullIsNoRejectInANotNullColumn() throws Exception {
    out.defineKeyed(Table.column("id", "integer"), Table.column("city", "string", false, "{}"));
    into(out.sink().build(), List.of(new User(1, "a", "UPDATE", 1), new User(1, null, "UPDATE", 2)))
        .ignoreNullUpdates()
        .flow()
        .quarantineRejects("bad");
    Shared<List<QuarantinedRow>> rejects = Shared.of(new CopyOnWriteArrayList<>());
    rig.pipeline.foreachSink("bad", QuarantinedRow.class, row -> rejects.get().add(row));
    rig.pipeline.run();
    assertThat(out.lines()).containsExactly("[1, a]");
    assertThat(rejects.get()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "${env:REWIND}"})
  void aRewindIsRefused(String value) {
    into(out.sink().option("allowRewind", value).build(), EXAMPLE);
    assertRefused(rig.pipeline::validate).hasMessageContaining("Refresh the flow instead");
  }

  @Test
  void aLateEventIsCountedAndATombstoneLastsAsLongAsItIsTold() throws Exception {
    rig.parallelism = 1;
    var feed = new Feed();
    rig.define().createSink("out", out.sink().build());
    flow("out", feed.in(rig.env).map(n -> EXAMPLE.get(n.intValue())));
    rig.start();
    rig.checkpoint(feed.upTo(EXAMPLE.size()));
    assertThat(Metrics.sum(rig.job(), "CDC of out", "lateEvents")).isEqualTo(2);
    rig.run.close();

    var brief = new Table(rig.path("brief"));
    var later = new Feed();
    rig.define().storage(rig.path("other")).createSink("out", brief.sink().build());
    flow(
            "out",
            later
                .in(rig.env)
                .map(n -> new User(1, "a", n == 0 ? "DELETE" : "UPDATE", n == 0 ? 9 : 1)))
        .tombstoneRetention(Duration.ofMillis(1));
    rig.start();
    var sent = new AtomicLong();
    Rig.eventually(() -> {
      rig.checkpoint(later.upTo(sent.incrementAndGet()));
      assertThat(brief.lines()).containsExactly("[1, a]");
    });
  }

  @Test
  void stateOutlivesNewColumnsButNotOtherRules() throws Exception {
    rig.addFile(14, 15);
    rig.addFile(25, 26);
    fromFiles();
    rig.pipeline.runAvailable();
    fromFiles().storedAsScdType(2);
    assertRefused(rig.pipeline::runAvailable)
        .hasMessageContaining("its keys, sequence or SCD settings have changed");

    Stream.of(12L, 24L, 32L).forEach(ThrowingConsumer.unchecked(n -> rig.addFile(n, n + 1)));
    rig.define().createSink("out", out.sink().mergeSchema().build());
    rig.pipeline
        .autoCdcFlow(
            "out",
            "out",
            rig.numbersFrom(rig.fileSource().build())
                .map(n -> new Wider((int) (n / 10), "c" + n, "mx", "UPDATE", (int) (n % 10))))
        .keys("ID")
        .sequenceBy("sequence")
        .exceptColumns("operation", "sequence");
    rig.pipeline.runAvailable();
    assertThat(out.lines()).containsExactly("[1, c14, null]", "[3, c32, mx]");
  }

  @Test
  void aTableThatHoldsOtherRowsIsRefusedAlsoAfterARefresh() throws Exception {
    rig.addFile(14, 15);
    fromFiles();
    rig.pipeline.runAvailable();
    fromFiles();
    assertRefused(rig.pipeline.fullRefreshAll()::runAvailable)
        .hasMessageContaining("holds rows that this AUTO CDC flow has not seen");

    out.remove(out.actions("add"));
    fromFiles();
    rig.pipeline.runAvailable();
    assertThat(out.lines()).containsExactly("[1, c14]");
  }

  /** A handler keeps what a failed attempt gave it, and the replay comes in another order. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aSinkThatIsAtLeastOnceEndsRightAfterAFailover(int type) throws Exception {
    var random = new Random(type);
    List<User> events =
        Stream.generate(() ->
                new User(
                    random.nextInt(60),
                    "c" + random.nextInt(2),
                    random.nextInt(4) == 0 ? "DELETE" : "UPDATE",
                    random.nextInt(20)))
            .limit(300)
            .collect(Collectors.toCollection(ArrayList::new));
    events.set(299, new User(0, "", type == 1 ? "TRUNCATE" : "DELETE", 8));
    Shared<List<User>> arrival = Shared.of(events);
    Shared<Map<String, String>> handled = Shared.of(new ConcurrentHashMap<>());
    var feed = new Feed();
    rig.parallelism = 1;
    rig.define().createSink("out", out.sink().build());
    rig.pipeline.foreachSink(
        "handler",
        Row.class,
        row ->
            handled
                .get()
                .compute(
                    row.getField(0) + (type == 1 ? "" : " " + row.getField(2)),
                    (_, _) -> RowMapper.isRetraction(row) ? null : row.toString().substring(2)));
    DataStream<User> users =
        rig.pipeline.view("users", feed.in(rig.env).map(n -> arrival.get().get(n.intValue())));
    for (String target : List.of("out", "handler")) {
      CdcFlow<User> flow = flow(target, users).storedAsScdType(type);
      var _ = type == 1 ? flow.truncateWhen(user -> user.operation().equals("TRUNCATE")) : flow;
    }
    rig.start();
    rig.checkpoint(feed.upTo(100));
    Map<String, String> checkpointed = Map.copyOf(handled.get());
    feed.upTo(200).awaitRead();
    Rig.eventually(() -> assertThat(handled.get()).isNotEqualTo(checkpointed));
    Collections.reverse(events.subList(100, 300));
    rig.crash(feed);
    feed.upTo(300).end();
    rig.run.awaitTermination();
    assertThat(handled.get().values())
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(out.lines());
  }

  @Test
  void aLateEventLeavesOneOpenVersionAfterATrackedColumnHasGone() throws Exception {
    Stream.of(12L, 16L, 18L).forEach(ThrowingConsumer.unchecked(n -> rig.addFile(n, n + 1)));
    for (List<String> gone :
        List.of(List.of("operation", "sequence"), List.of("operation", "sequence", "country"))) {
      rig.define().createSink("out", out.sink().build());
      rig.pipeline
          .autoCdcFlow(
              "out",
              "out",
              rig.numbersFrom(rig.fileSource().build())
                  .map(n -> new Wider(1, n == 14 ? "b" : "a", "c" + n, "UPDATE", n.intValue())))
          .keys("id")
          .sequenceBy("sequence")
          .exceptColumns(gone.toArray(String[]::new))
          .storedAsScdType(2);
      rig.pipeline.runAvailable();
      rig.addFile(14, 15);
    }
    assertThat(out.lines())
        .containsExactly("[1, a, c12, 12, 14]", "[1, a, c16, 16, null]", "[1, b, null, 14, 16]");
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        mistake("needs both keys(...) and sequenceBy(...)", flow -> flow.keys()),
        mistake("Did you mean 'city'?", flow -> flow.keys("cty")),
        mistake("cannot leave it out", flow -> flow.exceptColumns("id")),
        mistake("takes 1 or 2", flow -> flow.storedAsScdType(3)),
        mistake("are for SCD type 1", flow -> flow.storedAsScdType(2).truncateWhen(_ -> false)),
        mistake("need storedAsScdType(2)", flow -> flow.trackHistory("city")),
        mistake("option 'keys' must name 'id', '__START_AT'", flow -> flow.storedAsScdType(2)));
  }

  private static Arguments mistake(String message, Consumer<CdcFlow<User>> settings) {
    return Arguments.of(message, settings);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("mistakes")
  void aMistakeIsRefusedBeforeSubmission(String message, Consumer<CdcFlow<User>> settings) {
    settings.accept(into(out.sink().keys("id").build(), EXAMPLE));
    assertRefused(rig.pipeline::validate).hasMessageContainingAll("Flow 'out'", message);
  }
}
