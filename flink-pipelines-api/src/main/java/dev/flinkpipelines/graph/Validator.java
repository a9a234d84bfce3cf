package dev.flinkpipelines.graph;

import dev.flinkpipelines.failure.Names;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.query.QueryOrder;
import dev.flinkpipelines.runtime.CheckpointRules;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.FlowIdentity;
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
import org.apache.flink.util.ExceptionUtils;

/** Finds every problem that shows without touching storage or a sink. */
public final class Validator {
  /** Names become parts of paths, uids, metrics and Kafka transaction ids. */
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}");

  private final Definition definition;
  private final List<String> problems = new ArrayList<>();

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
    if (GraphCompiler.COMPILED.contains(definition.env())) {
      problems.add(
          "This StreamExecutionEnvironment has already served a pipeline, and still has its"
              + " checkpoint folder and snapshot. Use a new one for each run.");
    }
    problems.addAll(CheckpointRules.problems(definition.env().getConfiguration()));
    var topology = new Topology(definition);
    problems.addAll(topology.problems());
    Set<String> unsound = new HashSet<>();
    var graph =
        new Graph(
            definition,
            topology,
            parseSinks(unsound),
            RefreshRequest.parse(definition, topology, problems));
    for (FlowDefinition<?> flow : definition.flows()) {
      checkFlow(graph, flow, unsound.contains(flow.target()));
    }
    PipelineException.throwIfAny(problems.stream().distinct().toList());
    return graph;
  }

  private void checkNames() {
    checkNames("pipeline", Stream.of(definition.name()));
    checkNames("sink", definition.sinks().stream().map(Definition.Sink::name));
    // A refresh names flows and views alike, so they share one set of names.
    List<String> streams =
        Stream.concat(
                definition.views().stream().map(Definition.View::name),
                definition.flows().stream()
                    .flatMap(flow -> Stream.of(flow.name(), flow.id()).distinct()))
            .toList();
    checkNames("flow or view", streams.stream());
    streams.stream()
        .filter(definition.removed()::contains)
        .forEach(name ->
            problems.add("'" + name + "' is declared removed, but is still in the pipeline."));
  }

  private void checkNames(String what, Stream<String> names) {
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    names.forEach(name -> {
      if (!NAME.matcher(name).matches()) {
        problems.add(
            "'%s' is not a valid name for a %s. Use up to 100 letters, digits, '_', '.' and '-', and start with none of the last two."
                .formatted(name, what));
      } else if (!seen.add(name)) {
        problems.add(
            "More than one %s is named '%s'. Names must differ in more than letter case."
                .formatted(what, name));
      }
    });
  }

  private void checkTargets() {
    if (definition.flows().isEmpty()) {
      problems.add(
          "Pipeline '" + definition.name() + "' has no flows. Add one with appendFlow(...).");
    }
    Set<String> sinks =
        new LinkedHashSet<>(definition.sinks().stream().map(Definition.Sink::name).toList());
    Set<String> unfed = new LinkedHashSet<>(sinks);
    for (FlowDefinition<?> flow : definition.flows()) {
      unfed.remove(flow.target());
      if (!sinks.contains(flow.target())) {
        problems.add(
            "Flow '%s' cannot write to sink '%s': there is no such sink.%s"
                .formatted(flow.name(), flow.target(), Names.suggest(flow.target(), sinks)));
      }
    }
    unfed.forEach(sink ->
        problems.add("Sink '" + sink + "' has no flow. Point one at it with appendFlow(...)."));
  }

  private void checkStorage() {
    try {
      if (definition
          .storage()
          .map(storage -> new org.apache.flink.core.fs.Path(storage).toUri().getScheme())
          .filter("dbfs"::equalsIgnoreCase)
          .isPresent()) {
        problems.add(
            "The pipeline's storage is on DBFS, which exists only inside Databricks. Give the cloud"
                + " storage's own URI.");
      }
    } catch (IllegalArgumentException e) {
      problems.add("The pipeline's storage is not a path or URI: " + e.getMessage() + ".");
    }
  }

  private Map<String, Graph.Target> parseSinks(Set<String> unsound) {
    for (String format : definition.formats().withDefaults()) {
      collect(
          problem -> problems.add("Cannot set defaults: " + problem),
          () -> definition.formats().find(format));
    }
    Map<String, String> firstFlows = new HashMap<>();
    definition.flows().forEach(flow -> firstFlows.putIfAbsent(flow.target(), flow.name()));
    Map<String, Graph.Target> targets = new LinkedHashMap<>();
    for (Definition.Sink sink : definition.sinks()) {
      String flow = firstFlows.get(sink.name());
      Consumer<String> report =
          problem -> {
            unsound.add(sink.name());
            problems.add(
                (flow == null ? "Sink '" : "Flow '" + flow + "' cannot write to sink '")
                    + sink.name()
                    + "': "
                    + problem);
          };
      collect(
          report,
          () -> {
            SinkSpec spec = sink.spec().get();
            targets.putIfAbsent(
                sink.name(),
                new Graph.Target(
                    sink.name(), spec.format(), definition.formats().parse(spec, report)));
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
    Consumer<String> report =
        problem ->
            problems.add(
                "Flow '%s' cannot write to sink '%s': %s"
                    .formatted(flow.name(), flow.target(), problem));
    flow.problems().forEach(report);
    checkNames(
        "expectation of flow '" + flow.name() + "'",
        flow.expectations().stream().map(Expectation::name));
    flow.expectations()
        .forEach(expectation ->
            collect(
                report,
                () ->
                    checkSerializable(
                        "the expectation '" + expectation.name() + "'", expectation.test())));
    if (!flow.isQuarantine() && !flow.stream().getExecutionEnvironment().equals(definition.env())) {
      report.accept("its stream belongs to another StreamExecutionEnvironment than the pipeline.");
    }
    if (flow.updates()
        && flow.query() == null
        && QueryOrder.mayReorder(flow.stream().getTransformation())) {
      report.accept(
          "its stream comes from a query whose changes can arrive out of order. Give"
              + " updateFlow(...) the Table itself, so that it can reconcile them.");
    }
    if (flow.parallelism().orElse(1) < 1) {
      report.accept("its parallelism must be at least 1.");
    }
    if (graph.sinks().containsKey(flow.target())) {
      // A check that trips over an option already reported would only say the same again.
      Consumer<String> fresh =
          problem -> {
            if (!optionsAreUnsound || !problem.startsWith("option '")) {
              report.accept(problem);
            }
          };
      try {
        FlowContext<T> context =
            graph.context(flow, FlowIdentity.fresh(definition.name(), flow.id()));
        int known = problems.size();
        context.check(fresh);
        if (problems.size() == known
            && !optionsAreUnsound
            && flow.updates()
            && flow.parallelism().isPresent()) {
          collect(fresh, () -> requireKey(context));
        }
      } catch (InvalidTypesException e) {
        report.accept("Flink cannot tell the type of its stream. State it with returns(...).");
      }
    }
  }

  private static void requireKey(FlowContext<?> flow) {
    if (!flow.format().routing(flow).isKeyed()) {
      throw new PipelineException(
          "its sink has no key, so another parallelism would reorder the changes. Use keyBy(...) on"
              + " the stream instead.");
    }
  }

  private static void collect(Consumer<String> report, Runnable check) {
    try {
      check.run();
    } catch (PipelineException e) {
      e.problems().forEach(report);
    }
  }
}
