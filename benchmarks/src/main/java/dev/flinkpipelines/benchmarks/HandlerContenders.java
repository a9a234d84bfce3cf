package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.custom.CustomFormat;
import dev.flinkpipelines.spi.SinkOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.windowing.assigners.TumblingProcessingTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** The ways to get rows to the user's own code. */
final class HandlerContenders {
  private static final Duration EVERY = Duration.ofSeconds(1);
  private static final Tally.Counter SEEN = new Tally.Counter();

  private HandlerContenders() {}

  /** Batches of a second each, with a handler that reads every row. */
  static List<Contender> foreachBatch(Optional<Spark> spark) {
    List<Contender> contenders =
        new ArrayList<>(
            List.of(
                new Contender(
                    "ours",
                    Contender.Role.OURS,
                    (workload, folder) ->
                        workload.run(
                            folder,
                            pipeline ->
                                pipeline
                                    .foreachBatchSink("out", Object.class, SEEN_BATCH)
                                    .every(EVERY)),
                    HandlerContenders::seen),
                // It drops its last window at the end of input, so its output cannot be checked. It
                // is
                // credited with all rows all the same.
                new Contender(
                    "windowAll",
                    Contender.Role.PEER,
                    HandlerContenders::windowAll,
                    (workload, folder) -> {
                      SEEN.take();
                      return Contender.Output.NONE;
                    })));
    spark.ifPresent(engine ->
        contenders.add(
            new Contender(
                "Spark",
                Contender.Role.PEER,
                (workload, folder) -> {
                  String[] tally =
                      engine.stream(workload, folder, "foreach-batch", "", "").split(" ", -1);
                  SEEN.add(Long.parseLong(tally[0]), Long.parseLong(tally[1]));
                },
                HandlerContenders::seen)));
    return contenders;
  }

  private static final BatchHandler<Object> SEEN_BATCH = batch -> SEEN.addAll(batch);

  /** A custom format and a bare Flink sink that do nothing but count. */
  static List<Contender> customFormat() {
    Sink<Object> bare = task -> new Counting();
    return List.of(
        new Contender(
            "ours",
            Contender.Role.OURS,
            (workload, folder) ->
                workload.run(
                    folder,
                    pipeline ->
                        pipeline
                            .register(new CountingFormat())
                            .createSink("out", "counting", Map.of())),
            HandlerContenders::seen),
        new Contender(
            "bare Flink sink",
            Contender.Role.PEER,
            (workload, folder) ->
                workload.runPeer(folder, env -> workload.elements(env).sinkTo(bare)),
            HandlerContenders::seen));
  }

  private static void windowAll(Workload workload, Path folder) throws Exception {
    workload.runPeer(
        folder,
        env ->
            workload
                .elements(env)
                .windowAll(TumblingProcessingTimeWindows.of(EVERY))
                .apply(
                    (TimeWindow window, Iterable<Object> rows, Collector<Long> out) ->
                        SEEN.addAll(rows),
                    Types.LONG)
                .sinkTo(new DiscardingSink<>()));
  }

  private static Contender.Output seen(Workload workload, Path folder) {
    return new Contender.Output(Optional.of(SEEN.take()), 0);
  }

  private static final class Counting implements SinkWriter<Object> {
    private long rows;
    private long sum;

    void add(Object row) {
      rows++;
      sum += Elements.id(row);
    }

    @Override
    public void write(Object row, Context context) {
      add(row);
    }

    @Override
    public void flush(boolean endOfInput) {}

    @Override
    public void close() {
      SEEN.add(rows, sum);
    }
  }

  private static final class CountingFormat extends CustomFormat<Object, Boolean> {
    private static final long serialVersionUID = 1L;

    CountingFormat() {
      super("counting", Object.class, Boolean.class);
    }

    @Override
    protected MessageWriter<Object, Boolean> openWriter(SinkOptions options, int subtask) {
      var counting = new Counting();
      return new MessageWriter<>() {
        @Override
        public void write(Object row) {
          counting.add(row);
        }

        @Override
        public Boolean flush() {
          return true;
        }

        @Override
        public void close() {
          counting.close();
        }
      };
    }

    @Override
    protected CustomFormat.Committer<Boolean> openCommitter(SinkOptions options) {
      return (messages, id) -> {};
    }
  }
}
