package dev.flinkpipelines;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** Receives a flow's rows one by one, at least once each. Every subtask has a copy of its own. */
@FunctionalInterface
public interface RowWriter<T> extends Serializable {
  /** Called before the first row, with the subtask's index. */
  default void open(int subtask) throws Exception {}

  /** Takes a row. It may be buffered until {@link #flush}. */
  void process(T row) throws Exception;

  /** Called at each checkpoint and at the end. Rows so far must be durable when it returns. */
  default void flush() throws Exception {}

  /** Called unless {@link #open} threw, with what {@link #process} or {@link #flush} threw. */
  default void close(@Nullable Throwable error) throws Exception {}
}
