package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.BatchHandler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Resumes stored shards: a fence and batches that are pending, and chunks in the window. Never
 * replace a fixture. {@code -Dfixture=NAME} adds one for a new format version.
 */
class StoredShardsITCase {
  private static final Path FIXTURES = Path.of("src/test/resources/stored-shards");
  private static final int KEYS = 5 * Feed.LANES;

  @RegisterExtension final Rig rig = new Rig();

  private final Feed feed = new Feed();

  public record Entry(long value, String account) {}

  static String[] fixtures() {
    return FIXTURES.toFile().list();
  }

  private void define(BatchHandler<Entry> handler) {
    rig.define()
        .foreachBatchSink("out", Entry.class, handler)
        .parallelism(3)
        .keyBy("account")
        .maxRows(20)
        .every(Duration.ofDays(1));
    rig.pipeline.appendFlow(
        "rows",
        "out",
        feed.in(rig.env)
            .map(n -> new Entry(n, "account-" + n % KEYS), TypeInformation.of(Entry.class)));
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void everyRowArrivesAndEachKeyKeepsItsShard(String fixture) throws Exception {
    Shared<List<Map.Entry<String, Entry>>> seen = Shared.of(new CopyOnWriteArrayList<>());
    rig.unpack(FIXTURES.resolve(fixture));
    feed.upTo(600).end();
    define(batch -> batch.forEach(row -> seen.get().add(Map.entry(batch.streamId(), row))));

    rig.pipeline.run();

    assertThat(seen.get().stream().map(call -> call.getValue().value()).sorted().toList())
        .isEqualTo(Rig.numbers(600));
    assertThat(seen.get().stream().map(Map.Entry::getKey).distinct()).hasSize(3);
    assertThat(
            seen.get().stream().map(call -> call.getKey() + call.getValue().account()).distinct())
        .hasSize(KEYS);
  }

  @Test
  @EnabledIfSystemProperty(named = "fixture", matches = ".+")
  void writeAFixture() throws Exception {
    define(_ -> new CountDownLatch(1).await());
    rig.start();
    rig.checkpoint(feed.upTo(300));
    rig.checkpoint(feed.upTo(312));
    rig.run.close();
    rig.pack(FIXTURES);
  }
}
