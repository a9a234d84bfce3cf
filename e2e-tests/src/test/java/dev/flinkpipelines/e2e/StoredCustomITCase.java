package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.custom.AsyncSink;
import dev.flinkpipelines.custom.CustomFormat;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Resumes a custom format's pending message and an asynchronous sink's unsent rows. Never replace a
 * fixture. {@code -Dfixture=NAME} adds one for a new format version.
 */
class StoredCustomITCase {
  private static final Path FIXTURES = Path.of("src/test/resources/stored-custom");

  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();
  private final Shared<Queue<Long>> committed = Shared.of(new ConcurrentLinkedQueue<>());
  private final Shared<Queue<Long>> sent = Shared.of(new ConcurrentLinkedQueue<>());

  /** Its property has a getter alone, and another name than its field. */
  public static final class Staged {
    private final List<Long> numbers = new ArrayList<>();

    public List<Long> getRows() {
      return numbers;
    }
  }

  private static final class ListFormat extends CustomFormat<Long, Staged> {
    private static final long serialVersionUID = 1L;

    private final Shared<Queue<Long>> committed;

    ListFormat(Shared<Queue<Long>> committed) {
      super("list", Long.class, Staged.class);
      this.committed = committed;
    }

    @Override
    protected MessageWriter<Long, Staged> openWriter(SinkOptions options, int subtask) {
      return new MessageWriter<>() {
        private Staged staged = new Staged();

        @Override
        public void write(Long row) {
          staged.getRows().add(row);
        }

        @Override
        public Staged flush() {
          Staged full = staged;
          staged = new Staged();
          return full;
        }
      };
    }

    @Override
    protected CustomFormat.Committer<Staged> openCommitter(SinkOptions options) {
      return (messages, _) ->
          messages.forEach(message -> committed.get().addAll(message.getRows()));
    }
  }

  static String[] fixtures() {
    return FIXTURES.toFile().list();
  }

  private void start(boolean isAnswered) throws Exception {
    Shared<Queue<Long>> destination = sent;
    rig.define().createSink("staged", new SinkSpec(new ListFormat(committed), Map.of()));
    rig.pipeline.createSink(
        "sent",
        AsyncSink.of(
                Long.class,
                rows ->
                    isAnswered
                        ? CompletableFuture.completedFuture(destination.get().addAll(rows))
                        : new CompletableFuture<>())
            .build());
    DataStream<Long> numbers = rig.pipeline.view("numbers", feed.in(rig.env));
    rig.pipeline.appendFlow("staged", "staged", numbers);
    rig.pipeline.appendFlow("sent", "sent", numbers);
    rig.start();
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void whatWasPendingArrivesOnce(String fixture) throws Exception {
    rig.unpack(FIXTURES.resolve(fixture));
    feed.upTo(30).end();
    rig.restoring(rig.path("savepoint"));
    start(true);
    rig.run.awaitTermination();
    assertThat(committed.get()).containsExactlyInAnyOrderElementsOf(Rig.numbers(30));
    assertThat(sent.get()).containsExactlyInAnyOrderElementsOf(Rig.numbers(30));
  }

  @Test
  @EnabledIfSystemProperty(named = "fixture", matches = ".+")
  void writeAFixture() throws Exception {
    start(false);
    Files.move(Path.of(URI.create(rig.savepoint(feed.upTo(20)))), rig.folder.resolve("savepoint"));
    rig.run.close();
    assertThat(committed.get()).isEmpty();
    rig.pack(FIXTURES);
  }
}
