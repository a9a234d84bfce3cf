package dev.flinkpipelines.internal.commit;

import dev.flinkpipelines.spi.SinkOptions;
import java.io.Serializable;
import java.util.function.Supplier;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The committing half of a sink. */
public interface CommitProtocol<M> extends Serializable {
  /** The option that every sink built on this protocol should declare. */
  ConfigOption<Boolean> ALLOW_REWIND =
      ConfigOptions.key("allowRewind")
          .booleanType()
          .defaultValue(false)
          .withDescription(
              "Start from a snapshot that does not match what the target holds. Rows may be written"
                  + " again.");

  /**
   * Returns the stored form of messages. Every version that was ever released must stay readable.
   */
  SimpleVersionedSerializer<M> serializer();

  /** Returns how many rows a message stands for. */
  long rowsIn(M message);

  /** Returns whether epochs that wait may be committed as one, if they hold these two messages. */
  default boolean canMerge(M earlier, M later) {
    return false;
  }

  /** Returns what may wait for its commit before the flow is paused. */
  default Backlog.Limit backlogLimit(SinkOptions options) {
    return Backlog.Limit.ofBytes(Backlog.Limit.STATE_BYTES);
  }

  /** Returns the bytes that a message counts towards that limit. */
  default long weigh(Supplier<M> message, int storedBytes) {
    return storedBytes;
  }

  /**
   * Returns whether a commit may wait out an outage, so that it cannot have a thread of a fixed
   * few.
   */
  default boolean waitsOutOutages() {
    return false;
  }

  EpochTarget<M> openTarget(SinkOptions options, RuntimeContext task) throws Exception;
}
