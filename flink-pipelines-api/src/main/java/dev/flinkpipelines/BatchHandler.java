package dev.flinkpipelines;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.RetryLaterException;
import java.io.Serializable;

/**
 * Receives a shard's batches one at a time, in id order. Each shard of each flow has a copy of its
 * own, and the copies run side by side. After a failure it is closed and opened again before the
 * retry.
 */
@FunctionalInterface
public interface BatchHandler<T> extends Serializable {
  /** Called before the first batch. */
  default void open() throws Exception {}

  /**
   * Throw a {@link PipelineException} to fail the job without retries, or a {@link
   * RetryLaterException} to ask for a pause.
   */
  void handle(MicroBatch<T> batch) throws Exception;

  /** Called unless {@link #open} threw. */
  default void close() throws Exception {}
}
