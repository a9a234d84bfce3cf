package dev.flinkpipelines.internal.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.source.TableRead;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.flink.api.dag.Transformation;

/**
 * Draws a pipeline's sources, views, flows, tables and sinks. It shows option keys but never
 * values.
 */
public final class Explanation {
  private record Edge(String from, String to) {}

  private final Definition definition;
  private final String name;
  private final List<Edge> edges = new ArrayList<>();

  public Explanation(Graph graph) {
    definition = graph.definition();
    name = graph.definition().name();
    graph
        .definition()
        .views()
        .forEach(view -> addInputs(graph.topology(), view.scope(), "view " + view.name()));
    for (FlowDefinition<?> flow : graph.flows()) {
      Graph.Target sink = requireNonNull(graph.sinks().get(flow.target()));
      addInputs(graph.topology(), flow.scope(), "flow " + flow.name());
      flow.derived()
          .forEach(derived -> edges.add(new Edge("flow " + flow.name(), "flow " + derived.name())));
      edges.add(
          new Edge(
              "flow " + flow.name(),
              table(sink.name())
                  .orElseGet(() ->
                      "sink " + sink.name() + ": " + sink.format().name() + " " + sink.options())));
    }
  }

  private void addInputs(Topology topology, Scope scope, String label) {
    for (Transformation<?> source : topology.sources(scope)) {
      edges.add(
          new Edge(
              TableRead.of(source)
                  .flatMap(read -> table(read.table()))
                  .orElse("source " + source.getName() + " of " + scope.id()),
              label));
    }
    topology
        .viewsReadDirectly(scope)
        .forEach(view -> edges.add(new Edge("view " + view.id(), label)));
  }

  private Optional<String> table(String target) {
    return definition
        .table(target)
        .map(table -> (table.isView() ? "materialized view " : "table ") + target);
  }

  public String text() {
    return edges.stream()
        .map(edge -> "  " + edge.from() + " -> " + edge.to() + "\n")
        .collect(joining("", "pipeline " + name + "\n", ""));
  }

  public String mermaid() {
    var chart = new StringBuilder("flowchart LR\n");
    Map<String, String> nodes = new HashMap<>();
    for (Edge edge : edges) {
      chart
          .append("  ")
          .append(node(edge.from(), nodes))
          .append(" --> ")
          .append(node(edge.to(), nodes))
          .append('\n');
    }
    return chart.toString();
  }

  private static String node(String label, Map<String, String> nodes) {
    String known = nodes.get(label);
    if (known != null) {
      return known;
    }
    String id = "n" + nodes.size();
    nodes.put(label, id);
    return id
        + "[\""
        + Pattern.compile("[\"#<>`\\r\\n]")
            .matcher(label)
            .replaceAll(match -> "#" + (int) match.group().charAt(0) + ";")
        + "\"]";
  }
}
