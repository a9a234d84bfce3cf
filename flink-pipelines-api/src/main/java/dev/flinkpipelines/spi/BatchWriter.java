package dev.flinkpipelines.spi;

/** Writes whole batches from inside a foreach-batch handler. One thread uses it at a time. */
public interface BatchWriter<T> extends AutoCloseable {
  /**
   * Writes the rows and returns once the target holds them. The same {@code series} and {@code
   * batchId} always come with the same rows, so a target that remembers them can skip a repeat.
   */
  void write(String series, long batchId, Iterable<T> rows) throws Exception;
}
