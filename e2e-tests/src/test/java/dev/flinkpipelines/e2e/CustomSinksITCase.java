package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static dev.flinkpipelines.e2e.Rig.eventually;
import static dev.flinkpipelines.e2e.Rig.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpipelines.RowWriter;
import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.custom.AsyncSink;
import dev.flinkpipelines.custom.CustomFormat;
import dev.flinkpipelines.custom.FlinkSink;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Custom formats, row writers, asynchronous sinks and plain Flink sinks. */
class CustomSinksITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Feed feed = new Feed();

  /** Its rows are neither public nor behind a getter, and must not be lost for that. */
  private static final class Batch {
    final List<Long> rows = new ArrayList<>();

    @SuppressWarnings("unused") // It is there to be stored.
    final Instant at = Instant.now();
  }

  private static final class Store {
    final List<Long> rows = new CopyOnWriteArrayList<>();
    final List<Long> aborted = new CopyOnWriteArrayList<>();
    final Map<String, Long> tokens = new ConcurrentHashMap<>();
    final AtomicBoolean losesReply = new AtomicBoolean();
  }

  private static final class RecordingFormat extends CustomFormat<Long, Batch> {
    private static final long serialVersionUID = 1L;
    private final Shared<Store> store;

    RecordingFormat(Shared<Store> store) {
      super("recording", Long.class, Batch.class);
      this.store = store;
    }

    @Override
    protected MessageWriter<Long, Batch> openWriter(SinkOptions options, int subtask) {
      return new MessageWriter<>() {
        private List<Long> rows = new ArrayList<>();

        @Override
        public void write(Long row) {
          rows.add(row);
        }

        @Override
        public Batch flush() {
          var batch = new Batch();
          batch.rows.addAll(rows);
          rows = new ArrayList<>();
          return batch;
        }
      };
    }

    @Override
    protected CustomFormat.Committer<Batch> openCommitter(SinkOptions options) {
      return new CustomFormat.RecordingCommitter<>() {
        @Override
        public void commit(List<Batch> batches, CustomFormat.CommitId id) throws IOException {
          batches.forEach(batch -> store.get().rows.addAll(batch.rows));
          store.get().tokens.put(id.writerId(), id.token());
          if (store.get().losesReply.getAndSet(false)) {
            throw new IOException("The reply was lost");
          }
        }

        @Override
        public OptionalLong lastToken(String writerId) {
          return Stream.ofNullable(store.get().tokens.get(writerId))
              .mapToLong(token -> token)
              .findAny();
        }

        @Override
        public void abort(List<Batch> batches) {
          batches.forEach(batch -> store.get().aborted.addAll(batch.rows));
        }
      };
    }
  }

  @Test
  void aFormatThatReportsItsLastCommitIsExactlyOnceAndChecksRestores() throws Exception {
    Shared<Store> store = Shared.of(new Store());
    var sink = new SinkSpec(new RecordingFormat(store), Map.of());
    store.get().losesReply.set(true);
    rig.define(sink, feed::in);
    rig.start();
    String savepoint = rig.savepoint(feed.upTo(10));
    rig.checkpoint(feed.upTo(20));
    eventually(() -> assertThat(store.get().rows).containsExactlyInAnyOrderElementsOf(numbers(20)));
    rig.run.stop();
    assertThat(store.get().rows).hasSize(20);

    rig.restoring(savepoint).define(sink, feed::in);
    assertRefused(rig.pipeline::run).hasMessageContaining("ahead");
  }

  private static final class KindsFormat extends CustomFormat<Row, Integer> {
    private static final long serialVersionUID = 1L;
    private final Shared<List<RowKind>> kinds;
    private final boolean optsIn;

    KindsFormat(Shared<List<RowKind>> kinds, boolean optsIn) {
      super("kinds", Row.class, Integer.class);
      this.kinds = kinds;
      this.optsIn = optsIn;
    }

    @Override
    protected boolean takesUpdates() {
      return optsIn;
    }

    @Override
    protected MessageWriter<Row, Integer> openWriter(SinkOptions options, int subtask) {
      return new MessageWriter<>() {
        @Override
        public void write(Row row) {
          kinds.get().add(row.getKind());
        }

        @Override
        public Integer flush() {
          return subtask;
        }
      };
    }

    @Override
    protected CustomFormat.Committer<Integer> openCommitter(SinkOptions options) {
      return (messages, id) -> {};
    }
  }

  private void defineEveryKindInto(KindsFormat format) {
    rig.define().createSink("out", new SinkSpec(format, Map.of()));
    rig.pipeline.updateFlow(
        "rows",
        "out",
        rig.env.fromData(
            Stream.of(RowKind.values()).map(kind -> Row.ofKind(kind, 1L)).toList(),
            Types.ROW_NAMED(new String[] {"id"}, Types.LONG)));
  }

  @Test
  void aFormatSeesEachRowsKindOnlyIfItOptsIn() throws Exception {
    Shared<List<RowKind>> kinds = Shared.of(new CopyOnWriteArrayList<>());
    defineEveryKindInto(new KindsFormat(kinds, false));
    assertRefused(rig.pipeline::validate).hasMessageContainingAll("'rows'", "'out'");
    defineEveryKindInto(new KindsFormat(kinds, true));
    rig.pipeline.run();
    assertThat(kinds.get()).containsExactly(RowKind.values());
  }

  @Test
  void abortGetsOnlyWhatNoRestoreCanCommit() throws Exception {
    Shared<Store> store = Shared.of(new Store());
    rig.define(new SinkSpec(new RecordingFormat(store), Map.of()), feed::in);
    rig.start();
    rig.savepoint(feed.upTo(6));
    feed.upTo(12).end(lane -> lane % 2 == 0);
    eventually(() -> assertThat(Metrics.sum(rig.job(), "(commit)", "numRecordsIn")).isEqualTo(3));
    rig.run.close();
    assertThat(store.get().aborted).containsExactly(6L, 8L, 10L);
  }

  @Test
  void aRowWriterIsOpenedFlushedAtCheckpointsAndClosedWithItsError() throws Exception {
    Shared<List<String>> events = Shared.of(new CopyOnWriteArrayList<>());
    rig.parallelism = 1;
    rig.define().foreachSink("out", Long.class, new Recorder(events));
    rig.pipeline.appendFlow("rows", "out", feed.in(rig.env));
    rig.start();
    rig.checkpoint(feed.upTo(2));
    assertThat(Metrics.sum(rig.job(), "rows to out (foreach)", "numRecordsSend")).isEqualTo(2);
    feed.upTo(3);
    assertRefused(rig.run::awaitTermination)
        .hasMessageContainingAll("Flow 'rows'", "ArithmeticException");
    assertThat(events.get())
        .containsExactly(
            "open 0", "row 1", "row 2", "flush", "close java.lang.ArithmeticException: / by zero");
  }

  private record Recorder(Shared<List<String>> events) implements RowWriter<Long> {
    @Override
    public void open(int subtask) {
      events.get().add("open " + subtask);
    }

    @Override
    public void process(Long row) {
      events.get().add("row " + 2 / (2 - row));
    }

    @Override
    public void flush() {
      events.get().add("flush");
    }

    @Override
    public void close(Throwable error) {
      events.get().add("close " + error);
    }
  }

  @Test
  void flinksOwnFileSinkKeepsItsGuaranteeAsANamedSink() throws Exception {
    rig.define(
        FlinkSink.of(
            Long.class,
            FileSink.forRowFormat(
                    new org.apache.flink.core.fs.Path(rig.path("files")),
                    new SimpleStringEncoder<Long>())
                .withRollingPolicy(OnCheckpointRollingPolicy.build())
                .build()),
        feed::in);
    rig.crashAndFinish(feed);
    assertThat(rig.linesIn("files")).isEqualTo(numbers(300));
  }

  @Test
  void aRequestThatNeverAnswersFailsTheJobAfterItsAttempts() {
    SinkSpec sink =
        AsyncSink.of(Long.class, rows -> new CompletableFuture<>())
            .timeout(Duration.ofMillis(50))
            .attempts(2)
            .build();
    assertRefused(() -> rig.write(sink, env -> env.fromData(1L)))
        .hasMessageContainingAll("Flow 'rows'", "failed, 2 times", "TimeoutException");
  }

  @Test
  void aHandlersWriteFollowsItsFormatToAnotherPlace() throws Exception {
    List<Shared<Store>> stores = List.of(Shared.of(new Store()), Shared.of(new Store()));
    rig.parallelism = 1;
    rig.define()
        .foreachBatchSink(
            "out",
            Long.class,
            batch ->
                batch.writeTo(
                    "copy",
                    new SinkSpec(new RecordingFormat(stores.get((int) batch.id())), Map.of())))
        .maxRows(1);
    rig.pipeline.appendFlow("rows", "out", rig.env.fromSequence(0, 1));
    rig.pipeline.run();
    assertThat(stores)
        .extracting(store -> store.get().rows)
        .containsExactly(List.of(0L), List.of(1L));
  }
}
