package dev.flinkpipelines.internal.resume;

import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.cdc.AutoCdc;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.plan.Graph;
import dev.flinkpipelines.internal.plan.RunPlan;
import dev.flinkpipelines.internal.plan.Uid;
import dev.flinkpipelines.internal.query.Fingerprint;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.StateRecoveryOptions;

/**
 * Checks that no state in a snapshot is dropped or misplaced by accident. Flink can only ignore all
 * unclaimed state or none, so it is told to ignore all once this has passed.
 */
final class StateAudit {
  private final Graph graph;
  private final RunPlan plan;
  private final Snapshot snapshot;
  private final List<String> problems;
  private final Map<Scope, FlowDefinition<?>> flows = new HashMap<>();
  private final Set<String> claimed = new HashSet<>();
  private final Map<String, String> namesByUid = new HashMap<>();
  private final Map<String, Integer> groupSizes = new HashMap<>();

  /** Reads the uids that the compiled job has. */
  StateAudit(Graph graph, RunPlan plan, Snapshot snapshot, List<String> problems) {
    this.graph = graph;
    this.plan = plan;
    this.snapshot = snapshot;
    this.problems = problems;
    graph.flows().forEach(flow -> flows.put(flow.scope(), flow));
    for (Transformation<?> operator :
        Transformations.upTo(graph.definition().env().getTransformations())) {
      Optional.ofNullable(operator.getUserProvidedNodeHash()).ifPresent(claimed::add);
      Optional<Uid> uid = Uid.find(operator.getUid());
      uid.map(Uid::text).ifPresent(claimed::add);
      uid.ifPresent(own -> namesByUid.put(own.text(), operator.getName()));
      uid.flatMap(Uid::group).ifPresent(group -> groupSizes.merge(group, 1, Integer::sum));
    }
  }

  /** Returns whether the snapshot holds state that the job has no operator for. */
  boolean dropsState() {
    return snapshot.operators().stream()
        .anyMatch(operator ->
            !operator.isEmpty()
                && !claimed.contains(operator.id())
                && operator.uid().map(Uid::text).filter(claimed::contains).isEmpty());
  }

  void run() {
    for (Scope scope : snapshot.scopes()) {
      if (isGone(scope)
          && !graph.definition().removed().contains(scope.id())
          && !snapshot.hasFinished(scope)) {
        problems.add(
            "The snapshot holds %s, which the pipeline no longer has. Drop its state and any pending rows with pipeline.removed(\"%s\")%s."
                .formatted(
                    scope,
                    scope.id(),
                    scope.kind() == Scope.Kind.FLOW
                        ? ", or keep them with renamedFrom(\""
                            + scope.id()
                            + "\") on the flow's new name"
                        : ""));
      }
    }
    flows.values().forEach(this::checkCdc);
    Map<String, Set<String>> storedGroups = new HashMap<>();
    snapshot.operators().stream()
        .flatMap(operator -> operator.uid().stream())
        .forEach(uid ->
            uid.group()
                .ifPresent(group ->
                    storedGroups.computeIfAbsent(group, _ -> new HashSet<>()).add(uid.text())));
    for (Snapshot.Operator operator : snapshot.operators()) {
      operator.uid().ifPresent(uid -> checkQuery(operator, uid));
      if (operator.hasState() && !claimed.contains(operator.id())) {
        operator
            .uid()
            .ifPresentOrElse(
                uid -> check(operator, uid, storedGroups),
                () -> dropped(operator, "an earlier job", ""));
      }
    }
  }

  /**
   * Refuses AUTO CDC for a flow that has run without it: its state would not cover the target's
   * rows.
   */
  private void checkCdc(FlowDefinition<?> flow) {
    Scope scope = flow.scope();
    if (flow.cdc().isPresent()
        && !plan.finished().contains(scope)
        && snapshot.generation(scope).equals(Optional.of(plan.generation(scope)))
        && snapshot.operators().stream()
            .flatMap(operator -> operator.uid().stream())
            .noneMatch(uid -> uid.scope().equals(scope) && uid.local().equals(AutoCdc.ROLE))) {
      problems.add(
          "Flow '%s' has run before without AUTO CDC, which cannot go on from rows that it has not seen. Start anew with fullRefresh(\"%s\")."
              .formatted(flow.name(), flow.name()));
    }
  }

  private void checkQuery(Snapshot.Operator operator, Uid uid) {
    FlowDefinition<?> flow = flows.get(uid.scope());
    if (flow != null
        && Fingerprint.differ(operator.name(), namesByUid.getOrDefault(uid.text(), ""))) {
      problems.add(
          Problem.of(
                  "%s Undo the change, or compute the result anew with fullRefresh(\"%s\")."
                      .formatted(
                          uid.local().equals(AutoCdc.ROLE)
                              ? "its keys, sequence or SCD settings have changed since the"
                                  + " snapshot."
                              : InsertAudit.CHANGED,
                          flow.name()))
              .in(flow.name(), flow.target())
              .toString());
    }
  }

  private void check(Snapshot.Operator operator, Uid uid, Map<String, Set<String>> storedGroups) {
    Scope scope = uid.scope();
    boolean retired =
        uid.generation() != null
            ? uid.generation() != plan.generation(scope)
            : !Objects.equals(uid.sinkGeneration(), plan.sinkGeneration(scope));
    if (retired || isGone(scope) || plan.finished().contains(scope)) {
      return;
    }
    FlowDefinition<?> flow = flows.get(scope);
    String group = uid.group().orElse("");
    if (groupSizes.containsKey(group)
        && groupSizes.get(group) != storedGroups.getOrDefault(group, Set.of()).size()) {
      problems.add(
          "The number of operators named '%s' in %s has changed, and one of them holds state, which could now reach the wrong one. Give each one that you added a uid(...) or a name(...) of its own; to remove one, refresh it."
              .formatted(operator.name(), scope));
    } else if (claimed.contains(uid.text())) {
      return;
    } else if (uid.sink() == null || flow == null) {
      dropped(
          operator,
          scope.toString(),
          scope.kind() == Scope.Kind.JOB
              ? ""
              : " call fullRefresh(\"" + (flow == null ? scope.id() : flow.name()) + "\"),");
    } else if (uid.sink().equals(flow.target()) && !flow.movedFrom(uid.sink())) {
      problems.add(
          "Sink '%s' of flow '%s' has changed its format or guarantee, and rows may be pending in the old one. Stop the pipeline cleanly as it was, then declare the change with movedFrom(\"%s\")."
              .formatted(uid.sink(), flow.name(), uid.sink()));
    }
  }

  private void dropped(Snapshot.Operator operator, String owner, String remedy) {
    ConfigOption<Boolean> ignore = StateRecoveryOptions.SAVEPOINT_IGNORE_UNCLAIMED_STATE;
    if (!graph.definition().env().getConfiguration().get(ignore)) {
      problems.add(
          "Operator '%s' of %s holds state, but the job no longer has it. Put it back with its name and uid,%s or drop the state by setting '%s'."
              .formatted(operator.name(), owner, remedy, ignore.key()));
    }
  }

  private boolean isGone(Scope scope) {
    return scope.kind() != Scope.Kind.JOB && !graph.topology().scopes().contains(scope);
  }
}
