package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.Expectation;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.FlowInput;
import dev.flinkpipelines.internal.model.QueryKeys;
import dev.flinkpipelines.internal.model.Replacements;
import dev.flinkpipelines.internal.query.QueryOrder;
import dev.flinkpipelines.internal.row.ColumnTypes;
import dev.flinkpipelines.internal.row.ObjectFields;
import dev.flinkpipelines.internal.runtime.CheckpointRules;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkSpec;
import java.io.NotSerializableException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.api.common.InvalidProgramException;
import org.apache.flink.api.common.functions.InvalidTypesException;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.ExceptionUtils;

/** Finds every problem that shows without touching storage or a sink. */
public final class Validator {
  /** Names become parts of paths, uids, metrics and Kafka transaction ids. */
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}");

  private final Definition definition;
  private final List<Problem> problems = new ArrayList<>();

  private Validator(Definition definition) {
    this.definition = definition;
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
    Replacements.check(definition, this::report);
    if (GraphCompiler.COMPILED.contains(definition.env())) {
      report(
          "This StreamExecutionEnvironment has already served a pipeline, and still has its"
              + " checkpoint folder and snapshot. Use a new one for each run.");
    }
    CheckpointRules.problems(definition.env().getConfiguration()).forEach(this::report);
    problems.addAll(Resolver.resolve(definition));
    var topology = new Topology(definition);
    topology.problems().forEach(this::report);
    Set<String> unsound = new HashSet<>();
    var graph =
        new Graph(
            definition,
            topology,
            parseSinks(unsound),
            RefreshRequest.parse(definition, topology, this::report));
    for (FlowDefinition<?> flow : definition.flows()) {
      checkFlow(graph, flow, unsound.contains(flow.target()));
    }
    new TableChecks(definition, topology, this::report).run();
    if (!problems.isEmpty()) {
      throw new PipelineException(problems.stream().distinct().toList(), null);
    }
    return graph;
  }

  private void checkNames() {
    checkNames("pipeline", Stream.of(definition.name()));
    checkNames("sink", definition.sinks().stream().map(Dataset.Sink::name));
    checkNames("table", definition.tables().stream().map(Dataset.Table::name));
    Stream.<Dataset>concat(definition.sinks().stream(), definition.views().stream())
        .filter(other ->
            definition.tables().stream()
                .map(Dataset::name)
                .anyMatch(other.name()::equalsIgnoreCase))
        .forEach(other -> report("A table has the name of " + other.label() + ". Rename one."));
    // A refresh names flows and views alike, so they share one set of names.
    List<String> streams =
        Stream.concat(
                definition.views().stream().map(Dataset.View::name),
                definition.flows().stream()
                    .flatMap(flow -> Stream.of(flow.name(), flow.id()).distinct()))
            .toList();
    checkNames("flow or view", streams.stream());
    streams.stream()
        .filter(definition.removed()::contains)
        .forEach(
            name -> report("'" + name + "' is declared removed, but is still in the pipeline."));
  }

  private void checkNames(String what, Stream<String> names) {
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    names.forEach(name -> {
      if (!NAME.matcher(name).matches()) {
        report(
            "'%s' is not a valid name for a %s. Use up to 100 letters, digits, '_', '.' and '-', and start with none of the last two."
                .formatted(name, what));
      } else if (!seen.add(name)) {
        report(
            "More than one %s is named '%s'. Names must differ in more than letter case."
                .formatted(what, name));
      }
    });
  }

  private void checkTargets() {
    if (definition.flows().isEmpty()) {
      report("Pipeline '" + definition.name() + "' has no flows. Add one with appendFlow(...).");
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
        report(
            flow,
            Problem.of("there is no such sink or table." + Names.suggest(flow.target(), sinks)));
      }
    }
    unfed.forEach(sink ->
        report(
            (definition.table(sink).isPresent() ? "Table '" : "Sink '")
                + sink
                + "' has no flow. Point one at it with appendFlow(...)."));
  }

  private void checkEventSink() {
    definition
        .eventSink()
        .ifPresent(sink -> {
          if (definition.storage().isEmpty()) {
            report("The event log needs storage. Call pipeline.storage(...).");
          } else if (definition.table(sink).isPresent()) {
            report(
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
        report(
            "The pipeline's storage is on DBFS, which exists only inside Databricks. Give the cloud"
                + " storage's own URI.");
      }
    } catch (IllegalArgumentException e) {
      report("The pipeline's storage is not a path or URI: " + e.getMessage() + ".");
    }
  }

  private Map<String, Graph.Target> parseSinks(Set<String> unsound) {
    for (String format : definition.formats().withDefaults()) {
      collect(
          problem -> report("Cannot set defaults: " + problem),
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
            problems.add(problem.in(flow, sink.name()));
          };
      collect(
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
            checkSerializable("it", spec.format());
          });
    }
    return targets;
  }

  private void checkSerializable(String subject, Object code) {
    try {
      definition.env().clean(code);
    } catch (InvalidProgramException e) {
      throw new PipelineException(
          subject
              + " holds an object that cannot travel to the cluster ("
              + ExceptionUtils.findThrowable(e, NotSerializableException.class)
                  .map(Throwable::getMessage)
                  .orElse(e.getMessage())
              + "). Create connections and clients in open(), and capture only serializable"
              + " values.");
    }
  }

  private <T> void checkFlow(Graph graph, FlowDefinition<T> flow, boolean optionsAreUnsound) {
    Consumer<String> report = cause -> report(flow, Problem.of(cause));
    checkNames(
        "expectation of flow '" + flow.name() + "'",
        flow.expectations().stream().map(Expectation::name));
    for (Expectation expectation : flow.expectations()) {
      collect(
          problem -> report(flow, problem),
          () ->
              checkSerializable(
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
      collect(
          problem -> report(flow, problem),
          () -> {
            CdcTargets.check(definition, flow);
            flow.cdc().ifPresent(rules -> checkSerializable("a condition", rules));
          });
      if (!flow.isText() && flow.input() instanceof FlowInput.Rows<T> rows) {
        checkIgnored(rows.stream(), report);
      }
      for (Expectation expectation : flow.expectations()) {
        collect(
            problem ->
                report.accept(
                    "the expectation '" + expectation.name() + "' cannot be used: " + problem),
            () -> flow.type().ifPresent(expectation.test()::bind));
      }
      if (graph.sinks().containsKey(flow.target()) && flow.writtenType().isPresent()) {
        checkAgainstSink(graph, flow, optionsAreUnsound);
      }
    } catch (InvalidTypesException e) {
      report.accept("Flink cannot tell the type of its stream. State it with returns(...).");
    }
  }

  /** The Table API makes a column of each field of an object, and knows no annotations. */
  private static void checkIgnored(DataStream<?> stream, Consumer<String> report) {
    for (String column :
        Transformations.columnsOf(stream.getTransformation())
            .map(RowType::getFieldNames)
            .orElse(List.of())) {
      if (Transformations.upTo(stream.getTransformation()).stream()
          .filter(step -> step.getName().startsWith("DataStreamToTable"))
          .flatMap(step -> step.getInputs().stream())
          .anyMatch(input ->
              ObjectFields.ignoredNames(input.getOutputType().getTypeClass()).contains(column))) {
        report.accept("column '" + column + "' " + ColumnTypes.IGNORED_IN_QUERY);
      }
    }
  }

  private void checkAgainstSink(Graph graph, FlowDefinition<?> flow, boolean optionsAreUnsound) {
    BoundFlow<?> declared = graph.context(flow, FlowIdentity.fresh(definition.name(), flow.id()));
    BoundFlow<?> bound =
        flow.cdcColumns()
            .<BoundFlow<?>>map(
                columns -> declared.sequenced(columns.target(), BoundFlow.Sequencing.AUTO_CDC))
            .orElse(declared);
    // A view takes updates with a key or without.
    List<Problem> found = flow.view().isPresent() ? bound.asInserts().problems() : bound.problems();
    if (found.isEmpty() && definition.table(flow.target()).isPresent()) {
      collect(
          problem -> problems.add(problem.in(null, flow.target())),
          () -> new TableShapes(definition).columns(flow.target()));
    }
    // A check that trips over an option already reported would only say the same again.
    found.stream()
        .filter(problem -> !optionsAreUnsound || problem.option() == null)
        .forEach(problems::add);
    if (found.isEmpty() && !optionsAreUnsound && flow.updates() && flow.parallelism().isPresent()) {
      collect(problem -> report(flow, problem), () -> requireKey(bound));
    }
  }

  private static void requireKey(FlowContext<?> flow) {
    if (!flow.format().routing(flow).isKeyed()) {
      throw new PipelineException(
          "its sink has no key, so another parallelism would reorder the changes. Use keyBy(...) on"
              + " the stream instead.");
    }
  }

  private void report(String cause) {
    problems.add(Problem.of(cause));
  }

  private void report(FlowDefinition<?> flow, Problem problem) {
    problems.add(problem.in(flow.name(), flow.target()));
  }

  private static void collect(Consumer<Problem> report, Runnable check) {
    try {
      check.run();
    } catch (PipelineException e) {
      e.details().forEach(report);
    }
  }
}
