package dev.flinkpipelines.spi;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** What a format can do and what it needs. A pipeline shapes each flow by these answers. */
public interface SinkCapabilities {
  /** Returns the name that users pass to {@code createSink}, matched in any letter case. */
  String name();

  /**
   * Returns whether the format's first operator neither changes an element nor keeps it past the
   * call that delivers it. Flink is then spared the deep copy that it makes between operators.
   */
  default boolean borrowsRows() {
    return false;
  }

  /**
   * Returns whether the format reports its commits through {@link CommitProgress}. Otherwise rows
   * count as committed when their checkpoint completes.
   */
  default boolean reportsCommits() {
    return false;
  }

  /**
   * Returns why the sink cannot take a changelog, unless it can. A sink that can must treat {@code
   * DELETE} and {@code UPDATE_BEFORE} rows as retractions.
   */
  default Optional<String> refusesUpdates(FlowContext<?> flow) {
    return Optional.of("format '" + name() + "' takes only inserts. Use appendFlow(...).");
  }

  /**
   * The columns by which rows must reach the writers. They are shuffled by them whenever the order
   * of a key's rows could otherwise change.
   *
   * @param alwaysShuffles whether each key must have one writer even in a plain append flow
   */
  record Routing(List<Integer> key, boolean alwaysShuffles) {
    public static final Routing NONE = new Routing(List.of(), false);

    public static Routing by(int[] key, boolean alwaysShuffles) {
      return new Routing(Arrays.stream(key).boxed().toList(), alwaysShuffles);
    }

    public boolean isKeyed() {
      return !key.isEmpty();
    }
  }

  /** Returns how a flow's rows must be spread over the writers. By default, in any way. */
  default Routing routing(FlowContext<?> flow) {
    return Routing.NONE;
  }

  /**
   * Returns how long the target keeps rows that no complete checkpoint holds yet, if not for ever.
   * The job restarts before that time is up, so that the rows are sent again.
   */
  default Optional<Duration> pendingLifetime(FlowContext<?> flow) {
    return Optional.empty();
  }

  /**
   * Returns the columns that options name, if they may also be fields inside a VARIANT. Rows then
   * get those as text.
   */
  default List<String> namedColumns(SinkOptions options) {
    return List.of();
  }

  /** Returns the option that a SQL table's {@code PRIMARY KEY} fills. */
  default Optional<String> keyOption() {
    return Optional.empty();
  }
}
