package dev.flinkpipelines;

import dev.flinkpipelines.spi.SinkSpec;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The rows of one batch. It is never empty, may be iterated any number of times, and streams from
 * storage, so it may be larger than the heap. It is valid only until the handler returns.
 *
 * <p>The same {@link #streamId} and {@link #id} always mean the same rows. A handler can be called
 * again with a batch that it has handled, and should key idempotent writes on both.
 */
public interface MicroBatch<T> extends Iterable<T> {
  /** Counts from 0 for each shard of each flow, and again after a full refresh. */
  long id();

  /**
   * Names the series that the ids count in. Each shard has its own, which changes when they start
   * again.
   */
  String streamId();

  /** Returns the name of the flow that the rows came from. */
  String flow();

  /** Returns the number of rows. */
  long size();

  /** Returns the rows that pass a test. They are not copied. */
  Part<T> filter(Predicate<? super T> test);

  /** Writes all rows to another format, as {@link Part#writeTo(String, String, Map)} does. */
  default void writeTo(String name, String format, Map<String, String> options) throws Exception {
    filter(row -> true).writeTo(name, format, options);
  }

  /** Writes all rows to a sink that a typed builder has described. */
  default void writeTo(String name, SinkSpec sink) throws Exception {
    filter(row -> true).writeTo(name, sink);
  }

  /** Some of a batch's rows. */
  interface Part<T> extends Iterable<T> {
    /**
     * Writes the rows and returns once the target holds them. A repeat of the batch is skipped by
     * Delta and sent again to Kafka.
     *
     * @param name tells this write from the handler's others; use it once in a batch
     */
    void writeTo(String name, String format, Map<String, String> options) throws Exception;

    /** Writes the rows to a sink that a typed builder has described. */
    void writeTo(String name, SinkSpec sink) throws Exception;
  }
}
