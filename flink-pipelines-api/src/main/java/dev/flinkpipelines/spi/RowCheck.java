package dev.flinkpipelines.spi;

import dev.flinkpipelines.failure.PipelineException;
import java.io.IOException;

/** Tells whether a sink could take a row, without writing it. One thread uses it. */
public interface RowCheck<T> extends AutoCloseable {
  /**
   * Checks a row or, of a retraction, what the sink would use.
   *
   * @throws PipelineException with the reason, if the sink could not take it
   */
  void check(T row) throws IOException;

  @Override
  default void close() throws IOException {}
}
