package dev.flinkpipelines.internal.commit;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.spi.SinkOptions;
import org.apache.flink.api.common.functions.RuntimeContext;

/** A sink whose parallel writers stage rows that a central commit then makes visible. */
public interface WriteProtocol<T, M> extends CommitProtocol<M> {
  MessageWriter<T, M> openWriter(SinkOptions options, RuntimeContext task) throws Exception;

  /** Returns whether the writers may throw {@link RejectedRowException}. */
  default boolean rejectsRows() {
    return false;
  }
}
