package dev.flinkpipelines.internal.commit;

import java.util.List;

/**
 * All that a flow's writers handed over between two checkpoints. It is never empty.
 *
 * @param writerId names the history that the epoch belongs to
 * @param id the last epoch's, if several were merged
 * @param count how many epochs were merged into this one
 * @param restored whether it comes from a snapshot; what it refers to may have been deleted since
 */
public record Epoch<M>(String writerId, EpochId id, int count, List<M> messages, boolean restored) {
  public Epoch(String writerId, EpochId id, List<M> messages, boolean restored) {
    this(writerId, id, 1, messages, restored);
  }
}
