package dev.flinkpipelines.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.storage.RunStorage;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How one run continues a pipeline's history. A scope that is in no map is at generation 0.
 *
 * @param finished the scopes to leave out, because their work is done
 * @param rewoundTo the restored snapshot's id, for the flows that storage knows to have passed it
 * @param refreshId the id of the refresh request that this run applies to {@code refreshedById}
 * @param lateRefusals the problems that are certain only once the job is started
 */
public record RunPlan(
    @Nullable RunStorage storage,
    Map<Scope, Integer> generations,
    Map<Scope, Integer> sinkGenerations,
    Set<Scope> finished,
    Map<Scope, Long> rewoundTo,
    @Nullable String refreshId,
    Set<Scope> refreshedById,
    Set<Scope> refreshed,
    TableStarts tables,
    SourcePlan sources,
    List<String> lateRefusals) {
  public int generation(Scope scope) {
    return generations.getOrDefault(scope, 0);
  }

  public int sinkGeneration(Scope flow) {
    return sinkGenerations.getOrDefault(flow, 0);
  }

  /** Returns what the run asks of a flow's target, or null if that is a sink. */
  @Nullable TableClaim claim(Graph graph, String target) {
    return graph
        .definition()
        .table(target)
        .map(table ->
            tables.claim(graph, table, requireNonNull(storage).run(), sources.isTriggered()))
        .orElse(null);
  }
}
