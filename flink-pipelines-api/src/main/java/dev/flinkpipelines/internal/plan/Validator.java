package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Replacements;
import dev.flinkpipelines.internal.runtime.CheckpointRules;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.SinkSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Finds every problem that shows without touching storage or a sink. */
public final class Validator {

  private final Definition definition;
  private final Findings findings;

  private Validator(Definition definition) {
    this.definition = definition;
    this.findings = new Findings(definition.env());
  }

  /**
   * Checks a definition.
   *
   * @throws PipelineException with every problem
   */
  public static Graph validate(Definition definition) {
    return new Validator(definition).validate();
  }

  private Graph validate() {
    checkNames();
    checkTargets();
    checkStorage();
    checkEventSink();
    Replacements.check(definition, findings::report);
    if (GraphCompiler.COMPILED.contains(definition.env())) {
      findings.report(
          "This StreamExecutionEnvironment has already served a pipeline, and still has its"
              + " checkpoint folder and snapshot. Use a new one for each run.");
    }
    CheckpointRules.problems(definition.env().getConfiguration()).forEach(findings::report);
    Resolver.resolve(definition).forEach(findings::add);
    var topology = new Topology(definition);
    topology.problems().forEach(findings::report);
    Set<String> unsound = new HashSet<>();
    var graph =
        new Graph(
            definition,
            topology,
            parseSinks(unsound),
            RefreshRequest.parse(definition, topology, findings::report));
    var flows = new FlowChecks(graph, findings);
    for (FlowDefinition<?> flow : definition.flows()) {
      flows.check(flow, unsound.contains(flow.target()));
    }
    new TableChecks(definition, topology, findings::report).run();
    findings.throwIfAny();
    return graph;
  }

  private void checkNames() {
    findings.checkNames("pipeline", Stream.of(definition.name()));
    findings.checkNames("sink", definition.sinks().stream().map(Dataset.Sink::name));
    findings.checkNames("table", definition.tables().stream().map(Dataset.Table::name));
    Stream.<Dataset>concat(definition.sinks().stream(), definition.views().stream())
        .filter(other ->
            definition.tables().stream()
                .map(Dataset::name)
                .anyMatch(other.name()::equalsIgnoreCase))
        .forEach(
            other -> findings.report("A table has the name of " + other.label() + ". Rename one."));
    // A refresh names flows and views alike, so they share one set of names.
    List<String> streams =
        Stream.concat(
                definition.views().stream().map(Dataset.View::name),
                definition.flows().stream()
                    .flatMap(flow -> Stream.of(flow.name(), flow.id()).distinct()))
            .toList();
    findings.checkNames("flow or view", streams.stream());
    streams.stream()
        .filter(definition.removed()::contains)
        .forEach(name ->
            findings.report("'" + name + "' is declared removed, but is still in the pipeline."));
  }

  private void checkTargets() {
    if (definition.flows().isEmpty()) {
      findings.report(
          "Pipeline '" + definition.name() + "' has no flows. Add one with appendFlow(...).");
    }
    Set<String> sinks =
        new LinkedHashSet<>(
            Stream.concat(definition.sinks().stream(), definition.tables().stream())
                .map(Dataset::name)
                .toList());
    Set<String> unfed = new LinkedHashSet<>(sinks);
    for (FlowDefinition<?> flow : definition.flows()) {
      unfed.remove(flow.target());
      if (!sinks.contains(flow.target())) {
        findings.report(
            flow,
            Problem.of("there is no such sink or table." + Names.suggest(flow.target(), sinks)));
      }
    }
    unfed.forEach(sink ->
        findings.report(
            (definition.table(sink).isPresent() ? "Table '" : "Sink '")
                + sink
                + "' has no flow. Point one at it with appendFlow(...)."));
  }

  private void checkEventSink() {
    definition
        .eventSink()
        .ifPresent(sink -> {
          if (definition.storage().isEmpty()) {
            findings.report("The event log needs storage. Call pipeline.storage(...).");
          } else if (definition.table(sink).isPresent()) {
            findings.report(
                "The event log cannot go to table '"
                    + sink
                    + "', since a refresh would empty it. Use a Delta sink.");
          }
        });
  }

  private void checkStorage() {
    try {
      if (definition
          .storage()
          .map(storage -> new org.apache.flink.core.fs.Path(storage).toUri().getScheme())
          .filter("dbfs"::equalsIgnoreCase)
          .isPresent()) {
        findings.report(
            "The pipeline's storage is on DBFS, which exists only inside Databricks. Give the cloud"
                + " storage's own URI.");
      }
    } catch (IllegalArgumentException e) {
      findings.report("The pipeline's storage is not a path or URI: " + e.getMessage() + ".");
    }
  }

  private Map<String, Graph.Target> parseSinks(Set<String> unsound) {
    for (String format : definition.formats().withDefaults()) {
      Findings.collect(
          problem -> findings.report("Cannot set defaults: " + problem),
          () -> definition.formats().find(format));
    }
    Map<String, String> firstFlows = new HashMap<>();
    definition.flows().forEach(flow -> firstFlows.putIfAbsent(flow.target(), flow.name()));
    Map<String, Graph.Target> targets = new LinkedHashMap<>();
    var shapes = new TableShapes(definition);
    List<Dataset.Sink> sinks = new ArrayList<>(definition.sinks());
    definition
        .tables()
        .forEach(
            table -> sinks.add(new Dataset.Sink(table.name(), () -> shapes.sink(table.name()))));
    for (Dataset.Sink sink : sinks) {
      String flow = firstFlows.get(sink.name());
      Consumer<Problem> report =
          problem -> {
            unsound.add(sink.name());
            findings.add(problem.in(flow, sink.name()));
          };
      Findings.collect(
          report,
          () -> {
            SinkSpec spec =
                CdcTargets.keyed(
                    definition, sink.name(), Replacements.specOf(sink, definition.formats()));
            targets.putIfAbsent(
                sink.name(),
                new Graph.Target(
                    sink.name(),
                    spec.format(),
                    definition.formats().parse(spec, cause -> report.accept(Problem.of(cause)))));
            findings.checkSerializable("it", spec.format());
          });
    }
    return targets;
  }
}
