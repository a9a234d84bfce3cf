package dev.flinkpipelines.internal.resume;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.plan.Refresh;
import dev.flinkpipelines.internal.plan.RefreshPlanner;
import dev.flinkpipelines.internal.plan.TableStarts;
import dev.flinkpipelines.internal.storage.RunStorage;
import dev.flinkpipelines.internal.storage.TableHistory;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which tables must be rebuilt although no one asks, and how the run finds each. */
final class TablePlanner {
  private final Definition definition;
  private final StartingPoint start;

  /** The tables that flows wrote to which are now declared removed. */
  private final Set<String> tablesOfRemovedFlows = new HashSet<>();

  private final Map<String, TableHistory.Generation> generations = new HashMap<>();

  TablePlanner(Definition definition, StartingPoint start, @Nullable RunStorage storage)
      throws IOException {
    this.definition = definition;
    this.start = start;
    if (storage != null && !definition.tables().isEmpty()) {
      for (String flow : storage.pipeline().flows()) {
        if (definition.removed().contains(flow)) {
          tablesOfRemovedFlows.addAll(storage.pipeline().tablesWrittenBy(flow));
        }
      }
    }
    for (Dataset.Table table : definition.tables()) {
      requireNonNull(storage)
          .pipeline()
          .table(table.name())
          .newest()
          .ifPresent(generation -> generations.put(table.name(), generation));
    }
  }

  /** Returns the names of refreshes that may have emptied a table, and then left no checkpoint. */
  List<String> unfinished() {
    Set<String> known = RefreshPlanner.knownNames(definition);
    return generations.entrySet().stream()
        .filter(table ->
            !table.getValue().request().isEmpty() && !start.follows(table.getValue().run()))
        .flatMap(
            table -> Stream.concat(Stream.of(table.getKey()), table.getValue().request().stream()))
        .filter(name -> known.contains(name) || name.equals(Definition.ALL))
        .toList();
  }

  /** Returns the materialized views whose table or state is not that of their present query. */
  List<String> changedViews() {
    return definition.tables().stream()
        .filter(Dataset.Table::isView)
        .map(Dataset::name)
        .filter(view ->
            established(view)
                .map(generation ->
                    !hasRun(view)
                        || !generation.query().equals(TableStarts.query(definition, view)))
                .orElseGet(() -> hasRun(view)))
        .toList();
  }

  /** Returns the materialized views that take the place of a streaming table. */
  List<String> formerStreamingTables() {
    return definition.tables().stream()
        .filter(Dataset.Table::isView)
        .map(Dataset::name)
        .filter(view ->
            established(view).filter(generation -> generation.query().isEmpty()).isPresent())
        .toList();
  }

  /**
   * Returns how the run finds each table.
   *
   * @param continued tells the flows that go on from where they were
   */
  Map<String, TableClaim.Start> starts(Refresh refresh, Predicate<Scope> continued) {
    Map<String, TableClaim.Start> starts = new HashMap<>();
    for (Dataset.Table table : definition.tables()) {
      String name = table.name();
      boolean isContinued =
          hasRun(name)
              ? definition.writers(name).stream()
                  .map(FlowDefinition::scope)
                  .anyMatch(continued.or(refresh.scopes()::contains))
              : established(name).isPresent() && takesOtherRows(name);
      starts.put(
          name,
          refresh.tables().contains(name)
              ? TableClaim.Start.REFRESHED
              : isContinued ? TableClaim.Start.CONTINUED : TableClaim.Start.NEW);
    }
    return starts;
  }

  /**
   * Returns whether a table's flows, which are all new, replace others. If the table was left out
   * of the pipeline for a while instead, they would give it the rows that it has.
   */
  private boolean takesOtherRows(String table) {
    return definition.writers(table).stream().allMatch(FlowDefinition::startsFromNow)
        || tablesOfRemovedFlows.contains(table);
  }

  /** A generation without a checkpoint has no rows either. */
  private Optional<TableHistory.Generation> established(String table) {
    return Optional.ofNullable(generations.get(table))
        .filter(generation -> start.follows(generation.run()));
  }

  private boolean hasRun(String table) {
    return definition.writers(table).stream()
        .anyMatch(flow -> start.generation(flow.scope()).isPresent());
  }
}
