package dev.flinkpipelines.internal.operator;

import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.storage.RunStorage;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What one flow does on behalf of the whole run.
 *
 * @param prunes whether it deletes old runs, which one flow does for all
 * @param removed the flows whose storage goes with the old runs
 * @param refreshId the refresh request that this run applies to it
 * @param isEndless whether one of its sources claims to have no end
 * @param refusals why the run must not begin, where its client could not be sure of that
 */
public record RunDuties(
    boolean prunes,
    Set<String> removed,
    @Nullable String refreshId,
    boolean isEndless,
    List<String> refusals)
    implements Serializable {
  private static final Logger LOG = LoggerFactory.getLogger(RunDuties.class);

  public static final RunDuties NONE = new RunDuties(false, Set.of(), null, false, List.of());

  /** Notes what later runs must know of the flow, before it reads a row. */
  void begin(RunStorage storage, FlowIdentity flow) throws IOException {
    storage.pipeline().recordBounded(flow.id(), !isEndless);
    if (flow.table() != null) {
      storage.pipeline().recordTable(flow.id(), flow.table().name());
    }
    if (refreshId != null) {
      storage.pipeline().recordRefresh(refreshId, flow.id(), flow.generation());
    }
  }

  /** Deletes what earlier runs have left. Call it only once this run has a checkpoint. */
  void prune(RunStorage storage) {
    if (!prunes) {
      return;
    }
    try {
      storage.pipeline().pruneBefore(storage.run());
      for (String flow : storage.pipeline().flows()) {
        if (removed.contains(flow)) {
          storage.pipeline().deleteFlow(flow);
        }
      }
    } catch (IOException e) {
      LOG.warn(
          "Could not delete old runs from {}; the next run tries again.", storage.pipeline(), e);
    }
  }
}
