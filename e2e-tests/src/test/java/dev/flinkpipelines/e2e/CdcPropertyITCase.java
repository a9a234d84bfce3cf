package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.CdcFlow;
import dev.flinkpipelines.Pipeline;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** AUTO CDC against a plain model that reads the events sorted. {@code -Dseeds=N} runs more. */
class CdcPropertyITCase {
  private static final int KEYS = 60;

  @RegisterExtension final Rig rig = new Rig();

  public record Place(String city, Integer zone) {}

  /** Its sequence is the day and then the step. */
  public record Change(Long id, String name, Place place, int day, String step, String op) {
    static Change of(long seed, int number) {
      var random = new SplittableRandom(seed << 32 | number);
      String op =
          number % 97 == 60 && number < 200
              ? "truncate"
              : random.nextInt(6) == 0 ? "delete" : "upsert";
      return new Change(
          op.equals("truncate") ? null : random.nextLong(KEYS),
          pick(random, "a", "b", null),
          pick(random, null, new Place(pick(random, "x", "y", null), pick(random, 1, null))),
          number / 10 - 20,
          "s" + number % 10,
          op);
    }

    @SafeVarargs
    private static <V> V pick(SplittableRandom random, V... values) {
      return values[random.nextInt(values.length)];
    }
  }

  /** One way to declare the flow. Null tracks every column. */
  private record Variant(int type, boolean ignoresNulls, String tracked) {
    String table() {
      return "t" + type + ignoresNulls + tracked;
    }
  }

  private static final List<Variant> VARIANTS =
      List.of(
          new Variant(1, false, null),
          new Variant(1, true, null),
          new Variant(2, false, null),
          new Variant(2, true, "name"),
          new Variant(2, false, "place"));

  private static final class Version {
    Change row;
    String start;
    String end;
  }

  private static List<String> model(Variant variant, Collection<Change> events) {
    Map<Long, Version> open = new HashMap<>();
    List<Version> closed = new ArrayList<>();
    for (Change event :
        events.stream()
            .distinct()
            .sorted(Comparator.comparingInt(Change::day).thenComparing(Change::step))
            .toList()) {
      String now = "{day=" + event.day() + ", step=" + event.step() + "}";
      Version old = open.get(event.id());
      Change row = variant.ignoresNulls() && old != null ? filled(event, old.row) : event;
      if (event.op().equals("truncate")) {
        open.clear();
      } else if (old != null
          && event.op().equals("upsert")
          && tracked(variant, old.row).equals(tracked(variant, row))) {
        old.row = row;
      } else {
        if (old != null) {
          old.end = now;
          closed.add(open.remove(event.id()));
        }
        if (event.op().equals("upsert")) {
          var version = new Version();
          version.row = row;
          version.start = now;
          open.put(event.id(), version);
        }
      }
    }
    return Stream.concat(open.values().stream(), closed.stream().filter(_ -> variant.type() == 2))
        .map(version -> {
          Place place = version.row.place();
          String row =
              version.row.id()
                  + ", "
                  + version.row.name()
                  + ", "
                  + (place == null
                      ? null
                      : "{city=" + place.city() + ", zone=" + place.zone() + "}");
          return "["
              + row
              + (variant.type() == 2 ? ", " + version.start + ", " + version.end : "")
              + "]";
        })
        .sorted()
        .toList();
  }

  private static List<?> tracked(Variant variant, Change row) {
    return Arrays.asList(
        "place".equals(variant.tracked()) ? null : row.name(),
        "name".equals(variant.tracked()) ? null : row.place());
  }

  private static Change filled(Change newer, Change older) {
    Place place =
        newer.place() == null || older.place() == null
            ? either(newer.place(), older.place())
            : new Place(
                either(newer.place().city(), older.place().city()),
                either(newer.place().zone(), older.place().zone()));
    return new Change(
        newer.id(),
        either(newer.name(), older.name()),
        place,
        newer.day(),
        newer.step(),
        newer.op());
  }

  private static <V> V either(V newer, V older) {
    return newer == null ? older : newer;
  }

  private static List<Change> seenBy(Variant variant, List<Change> events) {
    return events.stream()
        .filter(event -> variant.type() == 1 || !event.op().equals("truncate"))
        .toList();
  }

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("seeds", 2));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void anyOrderAndAnyRepeatsGiveTheTablesOfSortedInput(long seed) throws Exception {
    var random = new Random(seed);
    List<Integer> arrival =
        new ArrayList<>(
            IntStream.concat(IntStream.range(0, 600), random.ints(200, 0, 600)).boxed().toList());
    Collections.shuffle(arrival, random);
    rig.set("state.backend.type", seed % 2 == 0 ? "rocksdb" : "hashmap");
    var feed = new Feed();
    for (int run = 1; run <= 2; run++) {
      rig.parallelism = random.nextInt(1, 4);
      Pipeline pipeline = rig.defineWithTables();
      DataStream<Change> changes =
          pipeline.view(
              "changes",
              feed.in(rig.env).map(index -> Change.of(seed, arrival.get(index.intValue()))));
      for (Variant variant : VARIANTS) {
        boolean truncates = variant.type() == 1;
        pipeline.streamingTable(variant.table());
        CdcFlow<Change> flow =
            pipeline
                .autoCdcFlow(
                    variant.table(),
                    variant.table(),
                    changes.filter(change -> truncates || !change.op().equals("truncate")))
                .keys("id")
                .sequenceBy("day", "step")
                .deleteWhen(change -> change.op().equals("delete"))
                .exceptColumns("day", "step", "op")
                .storedAsScdType(variant.type());
        if (truncates) {
          flow.truncateWhen(change -> change.op().equals("truncate"));
        }
        if (variant.ignoresNulls()) {
          flow.ignoreNullUpdates();
        }
        if (variant.tracked() != null) {
          var _ =
              variant.ignoresNulls() ? flow.trackHistory("name") : flow.trackHistoryExcept("name");
        }
      }
      rig.start();
      int read = (run - 1) * 400;
      for (int step = 1; step <= 4; step++) {
        feed.upTo(read + step * 100L).awaitRead();
        if (step == 3 && run == 1) {
          rig.crash(feed);
        }
        rig.checkpoint(feed);
      }
      rig.run.stop();
      List<Change> events =
          arrival.subList(0, run * 400).stream().map(number -> Change.of(seed, number)).toList();
      for (Variant variant : VARIANTS) {
        assertThat(rig.table(variant.table()).lines())
            .as("%s in run %d", variant, run)
            .isEqualTo(model(variant, seenBy(variant, events)));
      }
    }
  }
}
