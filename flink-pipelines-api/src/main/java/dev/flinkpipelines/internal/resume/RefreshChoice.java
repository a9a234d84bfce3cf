package dev.flinkpipelines.internal.resume;

import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.plan.Graph;
import dev.flinkpipelines.internal.plan.Refresh;
import dev.flinkpipelines.internal.plan.RefreshPlanner;
import dev.flinkpipelines.internal.plan.RefreshRequest;
import dev.flinkpipelines.internal.storage.RunStorage;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a run refreshes: what its code and settings ask for, what a crash has left unfinished, and
 * the materialized views that are no longer equal to their queries.
 *
 * @param names all of those, for a later run to finish
 * @param byId the scopes that the settings' request moves
 */
record RefreshChoice(Refresh refresh, List<String> names, Set<Scope> byId) {
  static RefreshChoice of(
      Graph graph,
      StartingPoint start,
      @Nullable RunStorage storage,
      TablePlanner tables,
      EndedFlows ended,
      Consumer<String> problems)
      throws IOException {
    RefreshRequest request = graph.refresh();
    List<String> byId =
        storage != null
                && request.id().isPresent()
                && !wasApplied(graph, start, storage.pipeline().refreshedBy(request.id().get()))
            ? request.fromSettings()
            : List.of();
    List<String> asked =
        Stream.of(request.fromCode(), byId, tables.unfinished()).flatMap(List::stream).toList();
    List<String> unasked =
        Stream.concat(
                tables.changedViews().stream(),
                graph.flows().stream()
                    .filter(flow ->
                        flow.view().isPresent() && ended.whyRowsWouldBeMissed(flow).isPresent())
                    .map(FlowDefinition::target))
            .toList();
    for (String table : tables.formerStreamingTables()) {
      if (!plan(graph, start, asked, List.of(), _ -> {}).tables().contains(table)) {
        problems.accept(
            "Materialized view '%s' was a streaming table, whose rows it would replace. Accept that with fullRefresh(\"%s\")."
                .formatted(table, table));
      }
    }
    return new RefreshChoice(
        plan(graph, start, asked, unasked, problems),
        Stream.concat(asked.stream(), unasked.stream()).distinct().toList(),
        plan(graph, start, byId, List.of(), _ -> {}).scopes());
  }

  private static Refresh plan(
      Graph graph,
      StartingPoint start,
      List<String> asked,
      List<String> unasked,
      Consumer<String> problems) {
    return RefreshPlanner.plan(
        graph.definition(),
        graph.topology(),
        asked,
        unasked,
        flow -> start.generation(flow).isEmpty(),
        problems);
  }

  /** A request counts as applied once a run that made it has left a snapshot or progress behind. */
  private static boolean wasApplied(
      Graph graph, StartingPoint start, Map<String, Integer> movedTo) {
    return graph.flows().stream()
        .anyMatch(flow -> {
          Integer generation = movedTo.get(flow.id());
          return generation != null && start.generation(flow.scope()).orElse(-1) >= generation;
        });
  }
}
