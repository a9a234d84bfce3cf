package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.Expectation;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.model.QueryKeys;
import dev.flinkpipelines.internal.query.QueryOrder;
import dev.flinkpipelines.internal.row.ColumnTypes;
import dev.flinkpipelines.internal.row.ObjectFields;
import dev.flinkpipelines.spi.FlowContext;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.InvalidTypesException;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.types.logical.RowType;

/** Checks one flow at a time: its stream, its expectations, and whether its sink can take it. */
final class FlowChecks {
  private final Graph graph;
  private final Definition definition;
  private final Findings findings;

  FlowChecks(Graph graph, Findings findings) {
    this.graph = graph;
    this.definition = graph.definition();
    this.findings = findings;
  }

  <T> void check(FlowDefinition<T> flow, boolean optionsAreUnsound) {
    Consumer<String> report = cause -> findings.report(flow, Problem.of(cause));
    findings.checkNames(
        "expectation of flow '" + flow.name() + "'",
        flow.expectations().stream().map(Expectation::name));
    for (Expectation expectation : flow.expectations()) {
      Findings.collect(
          problem -> findings.report(flow, problem),
          () ->
              findings.checkSerializable(
                  "the expectation '" + expectation.name() + "'", expectation.test()));
    }
    if (flow.input() instanceof FlowInput.Rows<T>(DataStream<T> stream, QueryKeys query)) {
      if (!stream.getExecutionEnvironment().equals(definition.env())) {
        report.accept(
            "its stream belongs to another StreamExecutionEnvironment than the pipeline.");
      }

      if (flow.updates()
          && flow.cdc().isEmpty()
          && query == null
          && QueryOrder.mayReorder(stream.getTransformation())) {
        report.accept(
            "its stream comes from a query whose changes can arrive out of order. Give"
                + " updateFlow(...) the Table itself, so that it can reconcile them.");
      }
    }
    if (flow.parallelism().orElse(1) < 1) {
      report.accept("its parallelism must be at least 1.");
    }
    try {
      Findings.collect(
          problem -> findings.report(flow, problem),
          () -> {
            CdcTargets.check(definition, flow);
            flow.cdc().ifPresent(rules -> findings.checkSerializable("a condition", rules));
          });
      if (!flow.isText() && flow.input() instanceof FlowInput.Rows<T> rows) {
        checkIgnored(rows.stream(), report);
      }
      for (Expectation expectation : flow.expectations()) {
        Findings.collect(
            problem ->
                report.accept(
                    "the expectation '" + expectation.name() + "' cannot be used: " + problem),
            () -> flow.type().ifPresent(expectation.test()::bind));
      }
      if (graph.sinks().containsKey(flow.target()) && flow.writtenType().isPresent()) {
        checkAgainstSink(flow, optionsAreUnsound);
      }
    } catch (InvalidTypesException e) {
      report.accept("Flink cannot tell the type of its stream. State it with returns(...).");
    }
  }

  /** The Table API makes a column of each field of an object, and knows no annotations. */
  private static void checkIgnored(DataStream<?> stream, Consumer<String> report) {
    List<Class<?>> objects =
        Transformations.upTo(stream.getTransformation()).stream()
            .filter(step -> step.getName().startsWith("DataStreamToTable"))
            .flatMap(step -> step.getInputs().stream())
            .<Class<?>>map(input -> input.getOutputType().getTypeClass())
            .toList();
    for (RowType.RowField column :
        Transformations.columnsOf(stream.getTransformation())
            .map(RowType::getFields)
            .orElse(List.of())) {
      objects.stream()
          .flatMap(object -> ignoredPaths(object, column))
          .forEach(path -> report.accept("column '" + path + "' " + ColumnTypes.IGNORED_IN_QUERY));
    }
  }

  /** Returns the column if the class ignores it, or else what the class ignores inside it. */
  private static Stream<String> ignoredPaths(Class<?> object, RowType.RowField column) {
    if (ObjectFields.ignoredNames(object, Set.of()).contains(column.getName())) {
      return Stream.of(column.getName());
    }
    return column.getType().getChildren().isEmpty()
        ? Stream.empty()
        : ObjectFields.ignoredInside(object, column.getName()).stream()
            .map(name -> ColumnTypes.child(column.getName(), name));
  }

  private void checkAgainstSink(FlowDefinition<?> flow, boolean optionsAreUnsound) {
    BoundFlow<?> declared = graph.context(flow, FlowIdentity.fresh(definition.name(), flow.id()));
    BoundFlow<?> bound =
        flow.cdcColumns()
            .<BoundFlow<?>>map(
                columns -> declared.sequenced(columns.target(), BoundFlow.Sequencing.AUTO_CDC))
            .orElse(declared);
    // A view takes updates with a key or without.
    List<Problem> found = flow.view().isPresent() ? bound.asInserts().problems() : bound.problems();
    if (found.isEmpty() && definition.table(flow.target()).isPresent()) {
      Findings.collect(
          problem -> findings.add(problem.in(null, flow.target())),
          () -> new TableShapes(definition).columns(flow.target()));
    }
    // A check that trips over an option already reported would only say the same again.
    found.stream()
        .filter(problem -> !optionsAreUnsound || problem.option() == null)
        .forEach(findings::add);
    if (found.isEmpty() && !optionsAreUnsound && flow.updates() && flow.parallelism().isPresent()) {
      Findings.collect(problem -> findings.report(flow, problem), () -> requireKey(bound));
    }
  }

  private static void requireKey(FlowContext<?> flow) {
    if (!flow.format().routing(flow).isKeyed()) {
      throw new PipelineException(
          "its sink has no key, so another parallelism would reorder the changes. Use keyBy(...) on"
              + " the stream instead.");
    }
  }
}
