package dev.flinkpipelines.commit;

/** Stages one subtask's rows. It keeps no state across checkpoints. */
public interface MessageWriter<T, M> extends AutoCloseable {
  /** Stages a row. No reader may see it before its message is committed. */
  void write(T row) throws Exception;

  /** Makes all rows written so far durable and describes them. There was at least one. */
  M flush() throws Exception;

  /** Returns the bytes staged by all flushes so far, for the metric. */
  default long bytesWritten() {
    return 0;
  }

  /** Releases resources and drops the rows written since the last flush. */
  @Override
  default void close() throws Exception {}
}
