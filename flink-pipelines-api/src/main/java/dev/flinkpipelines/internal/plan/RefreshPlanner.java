package dev.flinkpipelines.internal.plan;

import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.source.TableRead;
import dev.flinkpipelines.internal.wording.Names;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Works out what a full refresh takes with it: all that is downstream of a table, and all that
 * shares a view. It refuses one that would give a sink rows again without being asked to.
 */
public final class RefreshPlanner {
  private final Definition definition;
  private final Topology topology;
  private final TableShapes shapes;
  private final Collection<String> names;
  private final Consumer<String> problems;
  private final List<FlowDefinition<?>> flows;

  /** The scopes that were named, and those that must follow them. */
  private final Set<Scope> wanted = new LinkedHashSet<>();

  private final Set<String> tables = new LinkedHashSet<>();

  private RefreshPlanner(
      Definition definition,
      Topology topology,
      Collection<String> names,
      Consumer<String> problems) {
    this.definition = definition;
    this.topology = topology;
    this.shapes = new TableShapes(definition);
    this.names = names;
    this.problems = problems;
    this.flows = definition.flows().stream().filter(flow -> !flow.isDerived()).toList();
  }

  /**
   * Plans the refresh of some tables, flows and views.
   *
   * @param unasked materialized views that must be rebuilt too
   * @param isNew tells the flows that have written nothing, and so can repeat nothing
   */
  public static Refresh plan(
      Definition definition,
      Topology topology,
      Collection<String> names,
      Collection<String> unasked,
      Predicate<Scope> isNew,
      Consumer<String> problems) {
    var planner =
        new RefreshPlanner(
            definition,
            topology,
            Stream.concat(names.stream(), unasked.stream()).distinct().toList(),
            problems);
    planner.choose(names);
    Set<Scope> consented = Set.copyOf(planner.wanted);
    planner.spread(names);
    Set<String> asked = Set.copyOf(planner.tables);
    planner.spread(unasked);
    Set<Scope> affected = topology.connected(planner.wanted);
    planner.refuseBystanders(affected, isNew);
    planner.refuseRereading(asked, isNew);
    planner.refuseRepeatedQuarantines(affected, consented, isNew);
    return new Refresh(affected, planner.tables, planner.readersThatSkip(affected, isNew));
  }

  /** Reports what is wrong with a refresh whatever the pipeline's history is. */
  static void check(
      Definition definition,
      Topology topology,
      Collection<String> names,
      Consumer<String> problems) {
    var planner = new RefreshPlanner(definition, topology, names, problems);
    planner.choose(names);
    planner.spread(names);
    planner.refuseBystanders(topology.connected(planner.wanted), _ -> false);
  }

  /** Returns the names that a refresh can take. */
  public static Set<String> knownNames(Definition definition) {
    return Stream.of(
            definition.views().stream().map(Dataset::name),
            definition.tables().stream().map(Dataset::name),
            definition.flows().stream().map(FlowDefinition::name))
        .flatMap(part -> part)
        .collect(toSet());
  }

  private void choose(Collection<String> asked) {
    asked.stream().filter(name -> !name.equals(Definition.ALL)).forEach(this::choose);
    // Naming a view consents to all that hangs on it. Naming a flow consents to that flow alone.
    wanted.addAll(
        topology.connected(
            wanted.stream().filter(scope -> scope.kind() == Scope.Kind.VIEW).toList()));
    if (asked.contains(Definition.ALL)) {
      chooseAll();
    }
  }

  /** Empties the tables of all that was chosen, and those downstream of them. */
  private void spread(Collection<String> asked) {
    asked.stream().filter(name -> definition.table(name).isPresent()).forEach(this::empty);
    flows.stream()
        .filter(flow -> wanted.contains(flow.scope()))
        .toList()
        .forEach(this::emptyTargetOf);
    for (int before = -1; before < tables.size(); ) {
      before = tables.size();
      flows.stream()
          .filter(flow -> canEmpty(flow.target()) && rebuiltInput(flow).isPresent())
          .forEach(flow -> empty(flow.target()));
      emptyQuarantines();
    }
  }

  private boolean canEmpty(String target) {
    return definition.table(target).isPresent() && !shapes.isProtected(target);
  }

  private Optional<String> rebuiltInput(FlowDefinition<?> flow) {
    return topology.tablesRead(flow.scope()).stream().filter(tables::contains).findFirst();
  }

  private void chooseAll() {
    flows.stream()
        .filter(flow -> !shapes.isProtected(flow.target()))
        .forEach(flow -> wanted.add(flow.scope()));
    Set<Scope> spared =
        topology.connected(
            flows.stream()
                .map(FlowDefinition::scope)
                .filter(scope -> !wanted.contains(scope))
                .toList());
    definition.views().stream()
        .map(Dataset.View::scope)
        .filter(view -> !spared.contains(view))
        .forEach(wanted::add);
  }

  private void choose(String name) {
    if (knownNames(definition).contains(name)) {
      definition.views().stream()
          .filter(view -> view.name().equals(name))
          .forEach(view -> wanted.add(view.scope()));
      definition.flows().stream()
          .filter(flow -> flow.name().equals(name))
          .forEach(flow -> wanted.add(flow.scope()));
    } else {
      problems.accept(
          "Cannot refresh '"
              + name
              + "': there is no such flow, view or table."
              + Names.suggest(name, knownNames(definition)));
    }
  }

  /**
   * A table would hold a flow's rows twice unless it is emptied, and then it loses those of the
   * others.
   */
  private void emptyTargetOf(FlowDefinition<?> flow) {
    if (definition.table(flow.target()).isPresent()) {
      List<String> others =
          flows.stream()
              .filter(
                  other -> other.target().equals(flow.target()) && !wanted.contains(other.scope()))
              .map(FlowDefinition::name)
              .toList();
      if (!others.isEmpty()) {
        problems.accept(
            "Cannot refresh flow '%s' alone: table '%s' also holds the rows of %s. Name the table, to rebuild it from all its flows."
                .formatted(flow.name(), flow.target(), Names.quoted(others)));
      }
      empty(flow.target());
    }
  }

  private void empty(String table) {
    if (shapes.isProtected(table)) {
      problems.accept(
          "Cannot refresh table '%s': its option '%s' is false."
              .formatted(table, TableClaim.RESET_ALLOWED));
    } else if (tables.add(table)) {
      definition.writers(table).forEach(flow -> wanted.add(flow.scope()));
    }
  }

  /** Returns the readers of rebuilt tables that go on, and refuses those that would repeat rows. */
  private Set<Scope> readersThatSkip(Set<Scope> affected, Predicate<Scope> isNew) {
    Set<Scope> skipping = new LinkedHashSet<>();
    for (FlowDefinition<?> reader : flows) {
      Optional<String> table = rebuiltInput(reader).filter(_ -> !affected.contains(reader.scope()));
      if (table.isPresent() && reader.startsFromNow()) {
        skipping.add(reader.scope());
      } else if (table.isPresent() && !isNew.test(reader.scope())) {
        problems.accept(
            "Cannot rebuild table '%s': flow '%s' would write its rows to '%s' again. %s startFromNow() on the flow to leave them out."
                .formatted(
                    table.get(),
                    reader.name(),
                    reader.target(),
                    shapes.isProtected(reader.target())
                        ? "Call"
                        : "Name that flow in fullRefresh(...) to accept that, or call"));
      }
    }
    return skipping;
  }

  /**
   * A source outside the pipeline may no longer have the rows that a streaming table took from it.
   */
  private void refuseRereading(Set<String> asked, Predicate<Scope> isNew) {
    for (FlowDefinition<?> flow : flows) {
      if (tables.contains(flow.target())
          && !asked.contains(flow.target())
          && flow.view().isEmpty()
          && !isNew.test(flow.scope())
          && topology.sourcesFeeding(flow.scope()).stream()
              .anyMatch(source -> TableRead.of(source).isEmpty())) {
        problems.accept(
            "A view upstream of table '%s' must be rebuilt, and so must that table, whose flow '%s' would read its source again. Accept that with fullRefresh(\"%s\")."
                .formatted(flow.target(), flow.name(), flow.target()));
      }
    }
  }

  private void refuseRepeatedQuarantines(
      Set<Scope> affected, Set<Scope> consented, Predicate<Scope> isNew) {
    for (FlowDefinition<?> flow : flows) {
      for (FlowDefinition<?> quarantine : flow.quarantines()) {
        if (affected.contains(flow.scope())
            && !tables.contains(quarantine.target())
            && !isNew.test(quarantine.scope())
            && !consented.contains(flow.scope())
            && !consented.contains(quarantine.scope())) {
          problems.accept(
              "Cannot rebuild table '%s': flow '%s' would send its bad rows to '%s' again. Name '%s' in fullRefresh(...) to accept that."
                  .formatted(flow.target(), flow.name(), quarantine.target(), quarantine.name()));
        }
      }
    }
  }

  /** A table of quarantined rows is rebuilt with the flows that fill it, if all of those are. */
  private void emptyQuarantines() {
    Set<Scope> affected = topology.connected(wanted);
    for (Dataset.Table table : definition.tables()) {
      List<FlowDefinition<?>> writers = definition.writers(table.name());
      if (canEmpty(table.name())
          && writers.stream().anyMatch(FlowDefinition::isDerived)
          && writers.stream().map(FlowDefinition::scope).allMatch(affected::contains)) {
        empty(table.name());
      }
    }
  }

  private void refuseBystanders(Set<Scope> affected, Predicate<Scope> isNew) {
    List<String> bystanders =
        flows.stream()
            .filter(flow ->
                affected.contains(flow.scope())
                    && !wanted.contains(flow.scope())
                    && !isNew.test(flow.scope()))
            .map(FlowDefinition::name)
            .toList();
    List<String> views =
        affected.stream().filter(scope -> scope.kind() == Scope.Kind.VIEW).map(Scope::id).toList();
    if (!bystanders.isEmpty()) {
      problems.accept(
          "Cannot refresh %s without %s: %s"
              .formatted(
                  Names.quoted(names),
                  Names.quoted(bystanders),
                  views.isEmpty()
                      ? "a quarantine's rows come only with those of its flow. Name that flow too."
                      : "they share the view %s, whose sources would be read again. Name those flows too, or the view."
                          .formatted(Names.quoted(views))));
    }
  }
}
