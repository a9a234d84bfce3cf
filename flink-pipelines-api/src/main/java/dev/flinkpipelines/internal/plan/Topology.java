package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.source.TableRead;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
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
import java.util.stream.Stream;
import org.apache.flink.api.dag.Transformation;

/** Which flow or view owns each of the user's transformations, and how views connect the owners. */
public final class Topology {
  private final Map<Integer, Scope> viewEnds = new HashMap<>();
  private final Map<Integer, Scope> owners = new HashMap<>();
  private final Map<Scope, List<Transformation<?>>> operators = new LinkedHashMap<>();

  /** From each view to its readers. */
  private final DirectedGraph<Scope> reads = new DirectedGraph<>();

  /** Those edges, and all other ways in which rows pass between scopes. */
  private final DirectedGraph<Scope> ties = new DirectedGraph<>();

  /** For each derived flow, the one that it is derived from. */
  private final Map<Scope, Scope> origins = new HashMap<>();

  private final Set<String> problems = new LinkedHashSet<>();

  Topology(Definition definition) {
    for (Dataset.View view : definition.views()) {
      Scope earlier = viewEnds.putIfAbsent(view.stream().getId(), view.scope());
      if (earlier != null) {
        problems.add(
            "One stream is named both " + earlier + " and " + view.scope() + ". Keep one name.");
      }
    }
    definition.views().forEach(view -> claim(view.stream().getTransformation(), view.scope()));
    for (FlowDefinition<?> flow : definition.flows()) {
      operators.putIfAbsent(flow.scope(), new ArrayList<>());
      if (flow.input() instanceof FlowInput.Rows<?> rows) {
        claim(rows.stream().getTransformation(), flow.scope());
      }
      for (FlowDefinition<?> derived : flow.derived()) {
        ties.addEdge(flow.scope(), derived.scope());
        origins.put(derived.scope(), flow.scope());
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

  Set<String> problems() {
    return problems;
  }

  public Set<Scope> scopes() {
    return operators.keySet();
  }

  /** Returns a scope's operators, inputs first, in an order that declarations do not affect. */
  public List<Transformation<?>> operators(Scope scope) {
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

  public Optional<Scope> owner(Transformation<?> transformation) {
    return Optional.ofNullable(owners.get(transformation.getId()));
  }

  List<Scope> viewsReadDirectly(Scope scope) {
    return reads.predecessors(scope);
  }

  /** Returns the views that a scope reads, directly or through other views. */
  public Set<Scope> viewsRead(Scope scope) {
    return reads.upstream(scope);
  }

  /** Returns the sources that a scope owns. */
  public List<Transformation<?>> sources(Scope scope) {
    return operators(scope).stream().filter(operator -> operator.getInputs().isEmpty()).toList();
  }

  /** Returns the sources from which a flow's rows stem, without going through a table. */
  public List<Transformation<?>> sourcesFeeding(Scope flow) {
    Scope origin = origins.getOrDefault(flow, flow);
    return Stream.concat(Stream.of(origin), viewsRead(origin).stream())
        .flatMap(scope -> sources(scope).stream())
        .toList();
  }

  /** Returns the pipeline's tables that a flow reads, directly or through views. */
  public List<String> tablesRead(Scope flow) {
    return sourcesFeeding(flow).stream()
        .flatMap(source -> TableRead.of(source).stream())
        .map(TableRead::table)
        .distinct()
        .toList();
  }

  /** Returns the given scopes and all that are connected to them through views. */
  public Set<Scope> connected(Collection<Scope> scopes) {
    return ties.connected(scopes);
  }

  private void claim(Transformation<?> transformation, Scope scope) {
    operators.computeIfAbsent(scope, _ -> new ArrayList<>());
    Scope view = viewEnds.get(transformation.getId());
    if (view != null && !view.equals(scope)) {
      reads.addEdge(view, scope);
      ties.addEdge(view, scope);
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
      ties.addEdge(owner, scope);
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
    if (Transformations.isOperator(transformation)) {
      operators.computeIfAbsent(scope, _ -> new ArrayList<>()).add(transformation);
    }
  }
}
