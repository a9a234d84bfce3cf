package dev.flinkpipelines.internal.plan;

import static java.util.stream.Collectors.toSet;

import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.wording.Names;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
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
  private final Predicate<Scope> isNew;
  private final Consumer<String> problems;
  private final List<FlowDefinition<?>> flows;

  /** The scopes that were named, and those that must follow them. */
  private final Set<Scope> wanted = new LinkedHashSet<>();

  private final Set<String> tables = new LinkedHashSet<>();
  private final Set<Scope> skipping = new LinkedHashSet<>();

  private RefreshPlanner(
      Definition definition,
      Topology topology,
      Collection<String> names,
      Predicate<Scope> isNew,
      Consumer<String> problems) {
    this.definition = definition;
    this.topology = topology;
    this.shapes = new TableShapes(definition);
    this.names = names;
    this.isNew = isNew;
    this.problems = problems;
    this.flows = definition.flows().stream().filter(flow -> !flow.isQuarantine()).toList();
  }

  /**
   * Plans the refresh of some tables, flows and views.
   *
   * @param isNew tells the flows that have written nothing, and so can repeat nothing
   */
  public static Refresh plan(
      Definition definition,
      Topology topology,
      Collection<String> names,
      Predicate<Scope> isNew,
      Consumer<String> problems) {
    return new RefreshPlanner(definition, topology, names, isNew, problems).plan();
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

  private Refresh plan() {
    if (names.contains(Definition.ALL)) {
      chooseAll();
    }
    names.stream().filter(name -> !name.equals(Definition.ALL)).forEach(this::choose);
    // Naming a view consents to all that hangs on it. Naming a flow consents to that flow alone.
    if (!names.contains(Definition.ALL)) {
      wanted.addAll(
          topology.connected(
              wanted.stream().filter(scope -> scope.kind() == Scope.Kind.VIEW).toList()));
    }
    flows.stream()
        .filter(flow -> wanted.contains(flow.scope()))
        .toList()
        .forEach(this::emptyTargetOf);
    for (int before = -1; before < tables.size(); ) {
      before = tables.size();
      List.copyOf(tables).forEach(this::follow);
      emptyQuarantines();
    }
    Set<Scope> affected = topology.connected(wanted);
    refuseBystanders(affected);
    skipping.removeAll(affected);
    return new Refresh(affected, tables, skipping);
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
    if (definition.table(name).isPresent()) {
      empty(name);
    } else if (knownNames(definition).contains(name)) {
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

  private void follow(String table) {
    for (FlowDefinition<?> reader : flows) {
      if (!topology.tablesRead(reader.scope()).contains(table)) {
        continue;
      }
      if (definition.table(reader.target()).isPresent() && !shapes.isProtected(reader.target())) {
        empty(reader.target());
      } else if (reader.startsFromNow()) {
        skipping.add(reader.scope());
      } else if (!wanted.contains(reader.scope()) && !isNew.test(reader.scope())) {
        problems.accept(
            "Cannot rebuild table '%s': flow '%s' would write its rows to '%s' again. %s startFromNow() on the flow to leave them out."
                .formatted(
                    table,
                    reader.name(),
                    reader.target(),
                    shapes.isProtected(reader.target())
                        ? "Call"
                        : "Name that flow in fullRefresh(...) to accept that, or call"));
      }
    }
  }

  /** A table of quarantined rows is rebuilt with the flows that fill it, if all of those are. */
  private void emptyQuarantines() {
    Set<Scope> affected = topology.connected(wanted);
    for (Dataset.Table table : definition.tables()) {
      List<FlowDefinition<?>> writers = definition.writers(table.name());
      if (!shapes.isProtected(table.name())
          && writers.stream().anyMatch(FlowDefinition::isQuarantine)
          && writers.stream().map(FlowDefinition::scope).allMatch(affected::contains)) {
        empty(table.name());
      }
    }
  }

  private void refuseBystanders(Set<Scope> affected) {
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
