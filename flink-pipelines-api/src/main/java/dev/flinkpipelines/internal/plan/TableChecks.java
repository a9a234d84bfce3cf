package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.internal.source.TableRead;
import dev.flinkpipelines.internal.wording.Names;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;

/** Finds the problems of the pipeline's tables, and of the flows that read them. */
record TableChecks(Definition definition, Topology topology, Consumer<String> problems) {
  void run() {
    if (!definition.tables().isEmpty() && definition.storage().isEmpty()) {
      problems.accept("A pipeline with tables needs storage. Call pipeline.storage(...).");
    }
    var shapes = new TableShapes(definition);
    Map<String, Dataset.Table> places = new HashMap<>();
    for (Dataset.Table table : definition.tables()) {
      checkFlows(table);
      shapes
          .option(table.name(), TableFormat.PATH)
          .map(path -> path.replaceAll("^file:/*(?=/)|/+$", ""))
          .or(() ->
              shapes
                  .option(table.name(), TableFormat.TABLE_NAME)
                  .map(name -> name.toLowerCase(Locale.ROOT)))
          .map(place -> places.putIfAbsent(place, table))
          .filter(other -> !other.name().equals(table.name()))
          .ifPresent(other ->
              problems.accept(
                  "Both %s and %s are in the same place. Give each its own."
                      .formatted(other.label(), table.label())));
    }
    for (Scope scope : topology.scopes()) {
      topology
          .sources(scope)
          .forEach(
              source -> TableRead.of(source).ifPresent(read -> checkRead(shapes, scope, read)));
    }
    checkCycles();
  }

  private void checkFlows(Dataset.Table table) {
    for (FlowDefinition<?> flow : definition.flows()) {
      boolean isNamesake = flow.name().equalsIgnoreCase(table.name());
      boolean writes = flow.target().equals(table.name());
      if (isNamesake && !writes) {
        problems.accept(
            "Flow '%s' has the name of a table that it does not write to, so a refresh could mean either. Rename one."
                .formatted(flow.name()));
      } else if (table.isView() && writes && !isNamesake) {
        problems.accept(
            "Flow '%s' cannot write to %s, which holds only what its query gives. Use streamingTable(...)."
                .formatted(flow.name(), table.label()));
      } else if (table.isView() && writes && flow.startsFromNow()) {
        problems.accept(
            "The %s cannot start from now, since it would not be equal to its query."
                .formatted(table.label()));
      }
    }
  }

  private void checkRead(TableShapes shapes, Scope reader, TableRead<?> read) {
    String table = read.table();
    String subject = "Cannot read table '%s' in %s: ".formatted(table, reader);
    if (definition.table(table).isEmpty()) {
      problems.accept(
          subject
              + "there is no such table."
              + Names.suggest(table, definition.tables().stream().map(Dataset::name).toList()));
    } else if (shapes.isResolved(table)) {
      try {
        TableFormat.load()
            .check(
                shapes.options(table),
                read.type(),
                shapes.columns(table),
                shapes.hasChanges(table));
      } catch (PipelineException e) {
        problems.accept(subject + e.getMessage());
      }
    }
  }

  private void checkCycles() {
    var graph = new DirectedGraph<String>();
    for (FlowDefinition<?> flow : definition.flows()) {
      topology.tablesRead(flow.scope()).forEach(table -> graph.addEdge(table, flow.target()));
    }
    definition.tables().stream()
        .flatMap(table -> graph.cycleThrough(table.name()).stream())
        .findFirst()
        .ifPresent(cycle ->
            problems.accept(
                "Tables feed each other in a cycle: " + String.join(" -> ", cycle) + "."));
  }
}
