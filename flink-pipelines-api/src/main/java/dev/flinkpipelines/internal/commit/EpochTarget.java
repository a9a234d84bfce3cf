package dev.flinkpipelines.internal.commit;

import java.util.List;
import java.util.Optional;

/**
 * Where epochs are committed. One thread at a time uses it, and every commit follows an {@link
 * #inspect}. The ordering and the checks are the caller's.
 */
public interface EpochTarget<M> extends AutoCloseable {
  /**
   * Looks up what the target holds from a writer.
   *
   * @param known the last epoch that the caller knows to be committed, and the last receipt; the
   *     receipt is empty at first
   */
  TargetState inspect(String writerId, TargetState.Recorded known) throws Exception;

  /**
   * Commits the epoch and its id atomically, unless the target has changed since {@link #inspect}.
   *
   * @return the new receipt, or empty to have the caller inspect and try again
   */
  Optional<String> commit(Epoch<M> epoch) throws Exception;

  /**
   * Hears that the job is stopping, and must no longer wait out an outage. Unlike the other
   * methods, this one is called on the task's thread, possibly during a commit.
   */
  default void stopping() {}

  /**
   * Looks whether recent commits still stand, for a target that can lose one after it has landed.
   * It is called when no commit is due, so that no inspection would follow.
   *
   * @param isLast whether no further look will come
   */
  default Optional<TargetState.RolledBack> audit(boolean isLast) throws Exception {
    return Optional.empty();
  }

  /** Discards messages that no checkpoint holds, and that therefore no restore can commit. */
  default void abort(List<M> messages) throws Exception {}

  /** Called when the flow's input has ended and every epoch is committed. */
  default void finish() throws Exception {}

  @Override
  default void close() throws Exception {}
}
