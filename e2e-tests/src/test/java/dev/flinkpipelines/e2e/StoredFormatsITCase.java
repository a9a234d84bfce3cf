package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.spi.SinkSpec;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Opens what released versions stored: pipeline storage, a savepoint with commits pending, and
 * their tables. Never replace a fixture. {@code -Dfixture=NAME} adds one for a new format version.
 */
class StoredFormatsITCase {
  private static final Path FIXTURES = Path.of("src/test/resources/stored");

  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Table appended = new Table(rig.path("appended"));
  private final Table batched = new Table(rig.path("batched"));

  private int shards = 1;

  static String[] fixtures() {
    return FIXTURES.toFile().list();
  }

  private void start() throws Exception {
    SinkSpec target = batched.sink().build();
    rig.define().createSink("lake", appended.sink().build());
    rig.pipeline
        .foreachBatchSink("handler", Long.class, batch -> batch.writeTo("all", target))
        .parallelism(shards)
        .maxRows(10)
        .every(Duration.ofMillis(100));
    DataStream<Long> numbers = rig.pipeline.view("numbers", feed.in(rig.env));
    rig.pipeline.appendFlow("appended", "lake", numbers);
    rig.pipeline.appendFlow("batched", "handler", numbers);
    rig.start();
  }

  private void goesOnExactly(String fixture) throws Exception {
    rig.unpack(FIXTURES.resolve(fixture));
    feed.upTo(150).end();
    start();
    rig.run.awaitTermination();
    assertThat(appended.numbers()).isEqualTo(Rig.numbers(150));
    assertThat(batched.numbers()).isEqualTo(Rig.numbers(150));
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void storageIsResumed(String fixture) throws Exception {
    goesOnExactly(fixture);
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void aSavepointIsRestored(String fixture) throws Exception {
    rig.restoring(rig.path("savepoint"));
    goesOnExactly(fixture);
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void aHandlerGetsShardsWhileItsBatchesArePending(String fixture) throws Exception {
    shards = 3;
    rig.restoring(rig.path("savepoint"));
    goesOnExactly(fixture);
  }

  @Test
  @EnabledIfSystemProperty(named = "fixture", matches = ".+")
  void writeAFixture() throws Exception {
    start();
    feed.upTo(50);
    Rig.eventually(() -> {
      rig.checkpoint(feed);
      assertThat(batched.numbers()).hasSize(50);
    });
    Files.move(Path.of(URI.create(rig.savepoint(feed.upTo(100)))), rig.folder.resolve("savepoint"));
    rig.run.job().orElseThrow().cancel().get();
    Rig.eventually(() -> assertThat(rig.run.isDone()).isTrue());
    assertThat(appended.numbers()).hasSize(50);
    rig.pack(FIXTURES);
  }
}
