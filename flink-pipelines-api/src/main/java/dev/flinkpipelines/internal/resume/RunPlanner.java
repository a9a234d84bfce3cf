package dev.flinkpipelines.internal.resume;

import dev.flinkpipelines.internal.flink.SnapshotMetadata.Finished;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.plan.Graph;
import dev.flinkpipelines.internal.plan.Refresh;
import dev.flinkpipelines.internal.plan.RunPlan;
import dev.flinkpipelines.internal.plan.SourcePlan;
import dev.flinkpipelines.internal.plan.TableStarts;
import dev.flinkpipelines.internal.storage.FlowJournal;
import dev.flinkpipelines.internal.storage.PipelineStorage;
import dev.flinkpipelines.internal.storage.RunStorage;
import dev.flinkpipelines.internal.wording.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decides for each flow and view whether it is new, goes on, starts again or is finished. */
final class RunPlanner {
  private final Graph graph;
  private final StartingPoint start;
  private final boolean resumes;
  private final List<String> problems;
  private final Map<Scope, Integer> generations = new HashMap<>();
  private final Map<Scope, Integer> sinkGenerations = new HashMap<>();
  private final Set<Scope> finished = new HashSet<>();
  private final Map<Scope, Long> rewoundTo = new HashMap<>();
  private final List<String> lateRefusals = new ArrayList<>();

  /**
   * Prepares to plan.
   *
   * @param resumes false if a platform decides what is restored, and so what runs again
   */
  RunPlanner(Graph graph, StartingPoint start, boolean resumes, List<String> problems) {
    this.graph = graph;
    this.start = start;
    this.resumes = resumes;
    this.problems = problems;
  }

  /**
   * Plans a run.
   *
   * @param isTriggered whether it is to process what the sources hold now, and then stop
   */
  RunPlan plan(@Nullable RunStorage storage, boolean isTriggered) throws IOException {

    var tables = new TablePlanner(graph.definition(), start, storage);
    var ended =
        new EndedFlows(
            graph,
            start,
            new SourcePlan(graph, isTriggered, start::holdsPositions, Set.of()),
            storage);
    RefreshChoice choice = RefreshChoice.of(graph, start, storage, tables, ended, problems::add);
    planFlows(choice.refresh());
    finishFamilies();
    finishViews();
    if (storage != null && resumes) {
      checkForRenames(storage.pipeline());
    }
    var sources = new SourcePlan(graph, isTriggered, start::holdsPositions, finished);
    checkSources(sources, ended, choice.refresh());
    Predicate<Scope> continued =
        flow -> start.holds(flow) || finished.contains(flow) || start.isRecoveredByFlink();
    return new RunPlan(
        storage,
        generations,
        sinkGenerations,
        finished,
        rewoundTo,
        graph.refresh().id().orElse(null),
        choice.byId(),
        choice.refresh().scopes(),
        new TableStarts(tables.starts(choice.refresh(), continued), choice.names()),
        sources,
        List.copyOf(lateRefusals));
  }

  private void planFlows(Refresh refresh) {
    Set<Scope> refreshed = refresh.scopes();
    for (Scope scope : graph.topology().scopes()) {
      start
          .generation(scope)
          .ifPresent(
              reached -> generations.put(scope, refreshed.contains(scope) ? reached + 1 : reached));
    }
    for (FlowDefinition<?> flow : graph.flows()) {
      if (start.isRecoveredByFlink()) {
        // Should this guess be wrong, Flink refuses the unclaimed state.
        graph
            .topology()
            .viewsRead(flow.scope())
            .forEach(view ->
                generations.merge(view, generations.getOrDefault(flow.scope(), 0), Math::max));
      } else if (start.holds(flow.scope())) {
        planRestored(
            flow,
            start.snapshot().orElseThrow(),
            refreshed.contains(flow.scope()),
            refresh.tables().contains(flow.target()));
      } else if (!refreshed.contains(flow.scope())) {
        planAbsent(flow);
      }
      if (refresh.tables().contains(flow.target())
          || (start.isRecoveredByFlink() && graph.definition().table(flow.target()).isPresent())) {
        // A run that is shown no snapshot can derive the flow's generation from the journal.
        sinkGenerations.put(flow.scope(), generations.getOrDefault(flow.scope(), 0));
      }
    }
  }

  private void finishFamilies() {
    for (FlowDefinition<?> flow : graph.flows()) {
      List<Scope> family = flow.family().stream().map(FlowDefinition::scope).toList();
      if (finished.contains(flow.scope())
          && family.stream()
              .allMatch(
                  member -> finished.contains(member) || start.generation(member).isEmpty())) {
        finished.addAll(family);
      } else if (!flow.isDerived()) {
        family.forEach(finished::remove);
      }
    }
  }

  private void checkSources(SourcePlan sources, EndedFlows ended, Refresh refresh) {
    sources.check(problems::add);
    if (!resumes && sources.isTriggered()) {
      problems.add(
          "The pipeline's bounded sources keep their positions for runAvailable(), so after"
              + " compile() its job would never end. Call runAvailable() or run(), or make the"
              + " sources continuous.");
    }
    for (FlowDefinition<?> flow : graph.flows()) {
      if (!flow.isDerived() && !refresh.scopes().contains(flow.scope())) {
        ended.whyRowsWouldBeMissed(flow).ifPresent(reason -> refuseEnded(flow, reason));
        checkSkipping(flow, refresh, sources);
      }
    }
  }

  private void refuseEnded(FlowDefinition<?> flow, String reason) {
    problems.add(
        "Flow '%s' read its input to the end in an earlier run and kept no position, but %s. Read it all again with fullRefresh(\"%s\"), or replace the flow with one of a new name that starts after the old rows."
            .formatted(
                flow.name(),
                reason,
                graph.definition().table(flow.target()).map(Dataset::name).orElse(flow.name())));
  }

  /** Only the end of a rebuild tells its rows from new ones. */
  private void checkSkipping(FlowDefinition<?> flow, Refresh refresh, SourcePlan sources) {
    for (String table : graph.topology().tablesRead(flow.scope())) {
      if (refresh.skipping().contains(flow.scope())
          && refresh.tables().contains(table)
          && !sources.completes(table)) {
        problems.add(
            "Flow '%s' is to go on from after the rebuild of table '%s', which has no end in a continuous run. Make the refresh with runAvailable(), or name the flow in it."
                .formatted(flow.name(), table));
      }
    }
  }

  /** No snapshot holds a finished flow, so under a new name it would write all its rows again. */
  private void checkForRenames(PipelineStorage storage) throws IOException {
    List<String> fresh =
        graph.flows().stream()
            .filter(flow -> start.generation(flow.scope()).isEmpty())
            .map(FlowDefinition::name)
            .toList();
    Set<String> known = new HashSet<>(graph.definition().removed());
    graph.flows().forEach(flow -> known.add(flow.id()));
    for (String gone : fresh.isEmpty() ? List.<String>of() : storage.flows()) {
      var scope = new Scope(Scope.Kind.FLOW, gone);
      boolean audited =
          start
              .snapshot()
              .filter(snapshot -> snapshot.holds(scope) && !snapshot.hasFinished(scope))
              .isPresent();
      if (!known.contains(gone) && !audited && storage.journal(gone).history().isPresent()) {
        problems.add(
            "Flow '%s' has run before and is gone, while %s is new. If it was renamed, keep its progress with renamedFrom(\"%s\"); if not, say so with pipeline.removed(\"%s\")."
                .formatted(gone, Names.quoted(fresh), gone, gone));
      }
    }
  }

  private void planRestored(
      FlowDefinition<?> flow, Snapshot snapshot, boolean refreshed, boolean isEmptied) {
    Scope scope = flow.scope();
    int sinkGeneration = snapshot.sinkGeneration(scope);
    Finished sinkFinished = snapshot.sinkFinished(scope);
    // Rows of a table's last generation must not land in the next.
    boolean dropsCommits = isEmptied || flow.dropsPendingCommits() || graph.needsEmptyTarget(flow);
    if (refreshed && sinkFinished == Finished.SOME && !dropsCommits) {
      problems.add(
          "Flow '%s' cannot be refreshed from this snapshot: some of its writers had finished and others hold commits. Run it to its end first, or drop those commits with dropPendingCommits()."
              .formatted(flow.name()));
    }
    // Flink refuses a finished operator behind a running one, and a finished sink has nothing
    // pending.
    boolean newSink = refreshed && (sinkFinished != Finished.NONE || dropsCommits);
    sinkGenerations.put(scope, newSink ? sinkGeneration + 1 : sinkGeneration);
    if (!refreshed && resumes && snapshot.hasFinished(scope)) {
      finished.add(scope);
    }
    if (!refreshed
        && start
            .history(scope)
            .filter(history ->
                history.reached().checkpoint() > snapshot.checkpointId()
                    || history.generation() > snapshot.generation(scope).orElse(0))
            .isPresent()) {
      rewoundTo.put(scope, snapshot.checkpointId());
    }
    snapshot
        .sink(scope)
        .filter(sink ->
            !sink.equals(flow.target()) && !flow.movedFrom(sink) && !finished.contains(scope))
        .ifPresent(sink ->
            problems.add(
                "Flow '%s' wrote to sink '%s' and now names '%s'. Stop the pipeline cleanly as it was, so that no rows are pending, then declare the change with movedFrom(\"%s\")."
                    .formatted(flow.name(), sink, flow.target(), sink)));
  }

  private void planAbsent(FlowDefinition<?> flow) {
    Optional<FlowJournal.History> history = start.history(flow.scope());
    if (history.isPresent() && resumes) {
      if (history.get().ended()) {
        finished.add(flow.scope());
      } else {
        problems.add(
            "Flow '%s' made progress in run %s, but %s. Give Flink a savepoint path, or read its sources again with fullRefresh(\"%s\")."
                .formatted(
                    flow.name(),
                    history.get().reached().run(),
                    start
                        .snapshot()
                        .map(snapshot -> "the snapshot " + snapshot.path() + " does not hold it")
                        .orElse(start.reason()),
                    flow.name()));
      }
      return;
    }
    if (history.isPresent() && start.snapshot().isEmpty()) {
      String problem =
          "Flow '%s' has run before, but Flink was given no snapshot, so its rows would be written again. Call run() in place of compile() to resume from storage, give Flink a savepoint path, or accept that with fullRefresh(\"%s\")."
              .formatted(flow.name(), flow.name());
      if (start.isBeginning()) {
        problems.add(problem);
      } else {
        // After a failover Flink runs the job that it has stored, and never this one.
        lateRefusals.add(problem);
      }
    }
    history.ifPresent(past -> generations.put(flow.scope(), past.generation() + 1));
    for (Scope view : graph.topology().viewsRead(flow.scope())) {
      if (start.holds(view) && start.snapshot().orElseThrow().hasFinished(view)) {
        problems.add(
            "Flow '%s' is new, and %s has read all its input. Read it again with fullRefresh(\"%s\")."
                .formatted(flow.name(), view, view.id()));
      } else if (start.holds(view) && !flow.startsFromNow()) {
        problems.add(
            "Flow '%s' is new, and %s has already advanced. Accept that with startFromNow(), or read the view again with fullRefresh(\"%s\")."
                .formatted(flow.name(), view, view.id()));
      }
    }
  }

  private void finishViews() {
    Set<Scope> read = new HashSet<>();
    Set<Scope> needed = new HashSet<>();
    for (FlowDefinition<?> flow : graph.flows()) {
      (finished.contains(flow.scope()) ? read : needed)
          .addAll(graph.topology().viewsRead(flow.scope()));
    }
    read.stream()
        .filter(view ->
            !needed.contains(view)
                && start
                    .snapshot()
                    .filter(snapshot -> snapshot.holds(view) && !snapshot.hasFinished(view))
                    .isEmpty())
        .forEach(finished::add);
  }
}
