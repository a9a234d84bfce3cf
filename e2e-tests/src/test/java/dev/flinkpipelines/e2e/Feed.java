package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A source of the numbers 0, 1, 2, ... that a test steers. They come in six lanes, so it can be
 * rescaled, and it replays after a failure as a real source does.
 */
final class Feed implements Source<Long, Feed.Lane, List<Feed.Lane>> {
  static final int LANES = 6;
  private static final long serialVersionUID = 1L;
  private static final Map<UUID, Control> CONTROLS = new ConcurrentHashMap<>();

  private final UUID id = UUID.randomUUID();

  record Lane(long next) implements SourceSplit {
    int index() {
      return (int) (next % LANES);
    }

    @Override
    public String splitId() {
      return "lane-" + index();
    }
  }

  private static final class Control {
    volatile long limit;
    final Set<Integer> endedLanes = ConcurrentHashMap.newKeySet();
    final Map<Integer, Long> positions = new ConcurrentHashMap<>();
    final AtomicBoolean crash = new AtomicBoolean();
  }

  private Control control() {
    return CONTROLS.computeIfAbsent(id, _ -> new Control());
  }

  /** Lets the numbers below a limit be read. */
  Feed upTo(long limit) {
    control().limit = limit;
    return this;
  }

  /** Ends all lanes once they reach the limit. */
  Feed end() {
    return end(lane -> true);
  }

  Feed end(IntPredicate lanes) {
    IntStream.range(0, LANES).filter(lanes).forEach(control().endedLanes::add);
    return this;
  }

  /** Waits until a running job has read all that it may. */
  void awaitRead() {
    Rig.eventually(() -> assertThat(hasBeenRead()).isTrue());
  }

  boolean hasBeenRead() {
    return IntStream.range(0, LANES)
        .allMatch(lane ->
            control().endedLanes.contains(lane)
                || control().positions.getOrDefault(lane, -1L) >= control().limit);
  }

  /** Fails a reader once, and waits until that has happened. */
  void crash() {
    control().crash.set(true);
    Rig.eventually(() -> assertThat(control().crash).isFalse());
  }

  DataStream<Long> in(StreamExecutionEnvironment env) {
    return env.fromSource(this, WatermarkStrategy.noWatermarks(), "feed", Types.LONG);
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Long, Lane> createReader(SourceReaderContext context) {
    Control control = control();
    return new SourceReader<>() {
      final List<Lane> lanes = new ArrayList<>();
      boolean assigned;

      @Override
      public InputStatus pollNext(ReaderOutput<Long> output) throws IOException {
        if (!lanes.isEmpty() && control.crash.get()) {
          close();
          if (control.crash.getAndSet(false)) {
            throw new IOException("Crashed on purpose");
          }
        }
        boolean ended =
            assigned && lanes.stream().allMatch(lane -> control.endedLanes.contains(lane.index()));
        Lane first = lanes.stream().min(Comparator.comparingLong(Lane::next)).orElse(null);
        if (first != null && first.next() < control.limit) {
          output.collect(first.next());
          lanes.set(lanes.indexOf(first), new Lane(first.next() + LANES));
          return InputStatus.MORE_AVAILABLE;
        }
        lanes.forEach(lane -> control.positions.put(lane.index(), lane.next()));
        return ended ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
      }

      @Override
      public CompletableFuture<Void> isAvailable() {
        return new CompletableFuture<Void>().completeOnTimeout(null, 5, TimeUnit.MILLISECONDS);
      }

      @Override
      public List<Lane> snapshotState(long checkpointId) {
        return List.copyOf(lanes);
      }

      @Override
      public void addSplits(List<Lane> splits) {
        lanes.addAll(splits);
      }

      @Override
      public void notifyNoMoreSplits() {
        assigned = true;
      }

      @Override
      public void start() {}

      @Override
      public void close() {
        lanes.forEach(lane -> control.positions.remove(lane.index()));
      }
    };
  }

  @Override
  public SplitEnumerator<Lane, List<Lane>> createEnumerator(SplitEnumeratorContext<Lane> context) {
    return restoreEnumerator(context, LongStream.range(0, LANES).mapToObj(Lane::new).toList());
  }

  @Override
  public SplitEnumerator<Lane, List<Lane>> restoreEnumerator(
      SplitEnumeratorContext<Lane> context, List<Lane> restored) {
    List<Lane> unassigned = new ArrayList<>(restored);
    return new SplitEnumerator<>() {
      @Override
      public void addReader(int subtask) {
        List<Lane> own =
            unassigned.stream()
                .filter(lane -> lane.index() % context.currentParallelism() == subtask)
                .toList();
        unassigned.removeAll(own);
        own.forEach(lane -> context.assignSplit(lane, subtask));
        context.signalNoMoreSplits(subtask);
      }

      @Override
      public void addSplitsBack(List<Lane> splits, int subtask) {
        unassigned.addAll(splits);
      }

      @Override
      public List<Lane> snapshotState(long checkpointId) {
        return List.copyOf(unassigned);
      }

      @Override
      public void handleSplitRequest(int subtask, String host) {}

      @Override
      public void start() {}

      @Override
      public void close() {}
    };
  }

  @Override
  public SimpleVersionedSerializer<Lane> getSplitSerializer() {
    return asText(lane -> Long.toString(lane.next()), text -> new Lane(Long.parseLong(text)));
  }

  @Override
  public SimpleVersionedSerializer<List<Lane>> getEnumeratorCheckpointSerializer() {
    return asText(
        lanes -> lanes.stream().map(lane -> lane.next() + "\n").collect(joining()),
        text -> text.lines().map(line -> new Lane(Long.parseLong(line))).toList());
  }

  private static <E> SimpleVersionedSerializer<E> asText(
      Function<E, String> print, Function<String, E> parse) {
    return new SimpleVersionedSerializer<>() {
      @Override
      public int getVersion() {
        return 1;
      }

      @Override
      public byte[] serialize(E value) {
        return print.apply(value).getBytes(UTF_8);
      }

      @Override
      public E deserialize(int version, byte[] bytes) {
        return parse.apply(new String(bytes, UTF_8));
      }
    };
  }
}
