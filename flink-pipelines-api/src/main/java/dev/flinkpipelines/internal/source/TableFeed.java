package dev.flinkpipelines.internal.source;

import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.storage.RunStorage;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Set;

/**
 * One of the pipeline's tables as one of its readers sees it.
 *
 * @param isChangeFeed whether its flows change and delete rows
 * @param isFromNow whether the reader leaves out the rows so far, and those of a rebuild
 * @param isCertainToComplete whether all its flows end, or catch up, in this run
 * @param writers those that are part of this run
 */
public record TableFeed(
    TableClaim claim,
    RunStorage storage,
    boolean isChangeFeed,
    boolean isFromNow,
    boolean isCertainToComplete,
    List<Writer> writers)
    implements Serializable {

  /**
   * A flow into the table.
   *
   * @param heldSources the uids of its sources that a triggered run holds at their ends
   */
  public record Writer(String id, int generation, Set<String> heldSources)
      implements Serializable {}

  /** Returns whether the table holds all that this run will commit to it. */
  public boolean isComplete() throws IOException {
    for (Writer flow : writers) {
      boolean isDone =
          flow.heldSources().isEmpty()
              ? storage
                  .pipeline()
                  .journal(flow.id())
                  .history()
                  .filter(history -> history.ended() && history.generation() == flow.generation())
                  .isPresent()
              : storage.catchUp().marks().hasCaughtUp(flow.id(), flow.heldSources());
      if (!isDone) {
        return false;
      }
    }
    return true;
  }
}
