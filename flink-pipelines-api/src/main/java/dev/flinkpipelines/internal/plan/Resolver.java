package dev.flinkpipelines.internal.plan;

import static java.util.stream.Collectors.joining;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.model.Node;
import dev.flinkpipelines.internal.wording.Names;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.RowType;

/** Turns each query that is text into a stream, after the flows into the datasets that it reads. */
public final class Resolver {
  private final Definition definition;
  private final Map<String, Dataset> datasets = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final DirectedGraph<Node> graph = new DirectedGraph<>();
  private final Set<FlowDefinition<?>> begun = new HashSet<>();
  private final List<Problem> problems = new ArrayList<>();

  private Resolver(Definition definition) {
    this.definition = definition;
    definition.sinks().forEach(sink -> datasets.put(sink.name(), sink));
    definition.tables().forEach(table -> datasets.put(table.name(), table));
    for (FlowDefinition<?> flow : definition.flows()) {
      for (FlowDefinition<?> writer : flow.family()) {
        Optional.ofNullable(datasets.get(writer.target()))
            .ifPresent(target -> graph.addEdge(flow, target));
      }
    }
    // A sink may have the name of a view, and a query can mean only the view.
    definition.views().forEach(view -> datasets.put(view.name(), view));
  }

  /**
   * Resolves the flows that it can, and returns the problems of the others. Those can be tried
   * again.
   */
  static List<Problem> resolve(Definition definition) {
    var resolver = new Resolver(definition);
    definition.flows().forEach(resolver::resolveOnce);
    return resolver.problems;
  }

  /**
   * Returns a table's columns, from the flows into it that are declared so far.
   *
   * @throws PipelineException if there are none, or one cannot be resolved
   */
  public static RowType columnsOf(Definition definition, String table) {
    var resolver = new Resolver(definition);
    definition.writers(table).forEach(resolver::resolveOnce);
    var shapes = new TableShapes(definition);
    if (!resolver.problems.isEmpty()) {
      throw new PipelineException(resolver.problems, null);
    } else if (definition.table(table).isEmpty() || !shapes.isResolved(table)) {
      throw new PipelineException(
          "Cannot read table '%s' as rows: their columns must be known at once, so declare the table and the flows into it first."
              .formatted(table));
    }
    return shapes.columns(table);
  }

  private <T> void resolveOnce(FlowDefinition<T> flow) {
    if (!begun.add(flow)) {
      return;
    }
    if (flow.input() instanceof FlowInput.Text<T> text) {
      try {
        flow.resolve(TextQueries.plan(definition, flow, text, name -> read(flow, name)));
      } catch (PipelineException e) {
        e.details().forEach(problem -> problems.add(problem.in(flow.name(), flow.target())));
      }
    }
    if (flow.input() instanceof FlowInput.Refused<T>(String cause)) {
      problems.add(Problem.of(cause).in(flow.name(), flow.target()));
    }
  }

  private Dataset read(FlowDefinition<?> reader, String name) {
    Dataset dataset = datasets.get(name);
    if (dataset == null) {
      throw new PipelineException(
          "its query reads '%s', but there is no such view or table.%s"
              .formatted(
                  name,
                  Names.suggest(
                      name,
                      Stream.concat(definition.views().stream(), definition.tables().stream())
                          .map(Dataset::name)
                          .toList())));
    }
    graph.addEdge(dataset, reader);
    for (Node writer : graph.predecessors(dataset)) {
      if (writer instanceof FlowDefinition<?> flow) {
        resolveOnce(flow);
      }
    }
    Optional<List<Node>> cycle = graph.cycleThrough(reader);
    if (cycle.isPresent()) {
      throw new PipelineException(
          cycle.get().stream()
              .map(Node::label)
              .collect(joining(" -> ", "its query is part of a cycle: ", ".")));
    }
    return switch (dataset) {
      case Dataset.View view -> view;
      case Dataset.Table table when new TableShapes(definition).isResolved(table.name()) -> table;
      case Dataset.Table table ->
          throw new PipelineException(
              "its query reads "
                  + table.label()
                  + ", which has no sound flow to take its columns from.");
      case Dataset.Sink sink ->
          throw new PipelineException(
              "its query reads "
                  + sink.label()
                  + ", but a sink can only be written. Name the stream that feeds it with"
                  + " view(...), and read that.");
    };
  }
}
