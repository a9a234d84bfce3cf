package dev.flinkpipelines.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;

/** Which flow or view owns each of the user's transformations, and how views connect the owners. */
public final class Topology {
  private final Map<Integer, Scope> viewEnds = new HashMap<>();
  private final Map<Integer, Scope> owners = new HashMap<>();
  private final Map<Scope, List<Transformation<?>>> operators = new LinkedHashMap<>();
  private final Map<Scope, Set<Scope>> viewsRead = new HashMap<>();
  private final Map<Scope, Set<Scope>> neighbours = new HashMap<>();
  private final Set<String> problems = new LinkedHashSet<>();

  Topology(Definition definition) {
    for (Definition.View view : definition.views()) {
      Scope earlier = viewEnds.putIfAbsent(view.stream().getId(), scope(view));
      if (earlier != null) {
        problems.add(
            "One stream is named both " + earlier + " and " + scope(view) + ". Keep one name.");
      }
    }
    definition.views().forEach(view -> claim(view.stream().getTransformation(), scope(view)));
    for (FlowDefinition<?> flow : definition.flows()) {
      if (flow.isQuarantine()) {
        operators.putIfAbsent(flow.scope(), new ArrayList<>());
      } else {
        claim(flow.stream().getTransformation(), flow.scope());
        flow.quarantines().forEach(quarantine -> link(flow.scope(), quarantine.scope()));
      }
    }
    // The walks above miss branches that feed no flow. Those follow the stream they branch from.
    for (Transformation<?> other : definition.env().getTransformations()) {
      if (!owners.containsKey(other.getId())) {
        adopt(other, upstreamOwner(other).orElse(Scope.JOB));
      }
    }
    operators.forEach((scope, owned) -> {
      Set<String> sources = new HashSet<>();
      owned.stream()
          .filter(operator -> operator.getInputs().isEmpty() && !sources.add(identityOf(operator)))
          // Two flows of one name share a scope, and are reported as that.
          .filter(_ ->
              definition.flows().stream().filter(flow -> flow.scope().equals(scope)).count() < 2)
          .forEach(source ->
              problems.add(
                  "Two sources of %s are named '%s', so their positions could be swapped on a restore. Give each a name(...) or uid(...) of its own."
                      .formatted(scope, source.getName())));
    });
  }

  static Scope scope(Definition.View view) {
    return new Scope(Scope.Kind.VIEW, view.name());
  }

  Set<String> problems() {
    return problems;
  }

  public Set<Scope> scopes() {
    return operators.keySet();
  }

  /** Returns a scope's operators, inputs first, in an order that declarations do not affect. */
  List<Transformation<?>> operators(Scope scope) {
    return operators.getOrDefault(scope, List.of());
  }

  /** Orders the operators by the sources they stem from, so that swapping two inputs moves none. */
  List<Transformation<?>> operatorsBySource(Scope scope) {
    Map<Integer, SortedSet<String>> sources = new HashMap<>();
    return operators(scope).stream()
        .sorted(Comparator.comparing(operator -> sourcesOf(operator, scope, sources).toString()))
        .toList();
  }

  private SortedSet<String> sourcesOf(
      Transformation<?> operator, Scope scope, Map<Integer, SortedSet<String>> known) {
    SortedSet<String> sources = known.get(operator.getId());
    if (sources == null) {
      sources = new TreeSet<>();
      Scope owner = owner(operator).orElse(scope);
      if (!owner.equals(scope) || operator.getInputs().isEmpty()) {
        sources.add(owner.equals(scope) ? identityOf(operator) : owner.toString());
      } else {
        for (Transformation<?> input : operator.getInputs()) {
          sources.addAll(sourcesOf(input, scope, known));
        }
      }
      known.put(operator.getId(), sources);
    }
    return sources;
  }

  private static String identityOf(Transformation<?> source) {
    return Objects.requireNonNullElse(source.getUid(), Uid.stableName(source.getName()));
  }

  Optional<Scope> owner(Transformation<?> transformation) {
    return Optional.ofNullable(owners.get(transformation.getId()));
  }

  Set<Scope> viewsReadDirectly(Scope scope) {
    return viewsRead.getOrDefault(scope, Set.of());
  }

  /** Returns the views that a scope reads, directly or through other views. */
  public Set<Scope> viewsRead(Scope scope) {
    return reach(viewsReadDirectly(scope), viewsRead);
  }

  /** Returns the given scopes and all that are connected to them through views. */
  public Set<Scope> connected(Collection<Scope> scopes) {
    return reach(scopes, neighbours);
  }

  private static Set<Scope> reach(Collection<Scope> start, Map<Scope, Set<Scope>> edges) {
    Set<Scope> reached = new LinkedHashSet<>(start);
    Deque<Scope> open = new ArrayDeque<>(start);
    while (!open.isEmpty()) {
      edges.getOrDefault(open.remove(), Set.of()).stream().filter(reached::add).forEach(open::add);
    }
    return reached;
  }

  private void claim(Transformation<?> transformation, Scope scope) {
    operators.computeIfAbsent(scope, _ -> new ArrayList<>());
    Scope view = viewEnds.get(transformation.getId());
    if (view != null && !view.equals(scope)) {
      viewsRead.computeIfAbsent(scope, _ -> new LinkedHashSet<>()).add(view);
      link(scope, view);
      return;
    }
    Scope owner = owners.putIfAbsent(transformation.getId(), scope);
    if (owner == null) {
      transformation.getInputs().forEach(input -> claim(input, scope));
      add(transformation, scope);
    } else if (!owner.equals(scope)) {
      problems.add(
          "The stream '%s' feeds both %s and %s. Name it with pipeline.view(...), so that it has progress of its own."
              .formatted(transformation.getName(), owner, scope));
    }
  }

  private void adopt(Transformation<?> transformation, Scope scope) {
    Scope owner = owners.putIfAbsent(transformation.getId(), scope);
    if (owner == null) {
      transformation.getInputs().forEach(input -> adopt(input, scope));
      add(transformation, scope);
    } else if (!owner.equals(scope) && !owner.equals(Scope.JOB)) {
      link(scope, owner);
    }
  }

  private Optional<Scope> upstreamOwner(Transformation<?> transformation) {
    return owner(transformation)
        .filter(scope -> !scope.equals(Scope.JOB))
        .or(() ->
            owners.containsKey(transformation.getId())
                ? Optional.empty()
                : transformation.getInputs().stream()
                    .map(this::upstreamOwner)
                    .flatMap(Optional::stream)
                    .findFirst());
  }

  private void add(Transformation<?> transformation, Scope scope) {
    if (transformation instanceof PhysicalTransformation) {
      operators.computeIfAbsent(scope, _ -> new ArrayList<>()).add(transformation);
    }
  }

  private void link(Scope one, Scope other) {
    neighbours.computeIfAbsent(one, _ -> new LinkedHashSet<>()).add(other);
    neighbours.computeIfAbsent(other, _ -> new LinkedHashSet<>()).add(one);
  }
}
