package dev.flinkpipelines.internal.flow;

import dev.flinkpipelines.internal.storage.RunStorage;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * Where a flow stands in its pipeline's history.
 *
 * @param id the name that keys the flow's state and storage; it outlives a rename
 * @param generation grows by one with each full refresh
 * @param uidPrefix starts the uids of operators whose state a full refresh discards
 * @param sinkUidPrefix starts the uids of operators whose state outlives a full refresh
 * @param rewoundTo the id of the restored snapshot, if storage shows that the flow went past it
 * @param table null if the flow writes to a sink
 */
public record FlowIdentity(
    String pipeline,
    String id,
    int generation,
    String uidPrefix,
    String sinkUidPrefix,
    @Nullable RunStorage storage,
    @Nullable Long rewoundTo,
    @Nullable TableClaim table)
    implements Serializable {
  /** Call it before first touching a target that two copies of a pipeline must not share. */
  public void claim() throws IOException {
    if (storage != null) {
      storage.claim();
    }
  }

  /** Call it before each commit to such a target. */
  public void requireNewestCopy() throws IOException {
    if (storage != null) {
      storage.requireNewest();
    }
  }

  /** Returns the identity of a flow that has no history and no storage. */
  public static FlowIdentity fresh(String pipeline, String id) {
    return new FlowIdentity(pipeline, id, 0, id + "/", id + "/sink/", null, null, null);
  }

  public static FlowIdentity of(FlowContext<?> flow) {
    return BoundFlow.of(flow).identity();
  }

  /** Returns whether the flow keeps a materialized view. */
  public boolean keepsView() {
    return table != null && table.isView();
  }

  /** Notes that one part of the flow has committed all of an input that ended by itself. */
  public void recordEnd(long checkpoint, int part, int parts) throws IOException {
    if (storage != null) {
      storage.pipeline().journal(id).recordEnd(storage.at(checkpoint), generation, part, parts);
    }
  }
}
