package dev.flinkpipelines.internal.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.flinkpipelines.internal.flow.TableClaim;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.Expectation;
import dev.flinkpipelines.internal.model.RowTest;
import dev.flinkpipelines.internal.query.Fingerprint;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.internal.storage.RunId;
import dev.flinkpipelines.internal.storage.TableHistory;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * How a run finds the pipeline's tables.
 *
 * @param request the names whose refresh the run applies
 */
public record TableStarts(Map<String, TableClaim.Start> starts, List<String> request) {
  /**
   * Returns what stands for all that decides a materialized view's rows, or nothing for another
   * table.
   */
  public static String query(Definition definition, String table) {
    var shapes = new TableShapes(definition);
    List<String> filters =
        definition.writers(table).stream()
            .flatMap(flow -> flow.expectations().stream())
            .filter(Expectation::dropsRows)
            .map(expectation ->
                expectation.name()
                    + (expectation.test() instanceof RowTest.Sql(String sql)
                        ? " " + sql.strip()
                        : ""))
            .sorted()
            .toList();
    String partitions =
        shapes
            .option(table, TableFormat.PARTITION_BY)
            .orElse("")
            .replaceAll("[\\s\\[\\]\"`']", "")
            .toLowerCase(Locale.ROOT);
    return shapes
        .view(table)
        .map(view -> Fingerprint.digestOf(view.digest(), filters, partitions))
        .orElse("");
  }

  TableClaim claim(Graph graph, Dataset.Table table, RunId run, boolean isAwaited) {
    TableClaim.Start start = requireNonNull(starts.get(table.name()));
    boolean isRefreshed = start == TableClaim.Start.REFRESHED;
    return new TableClaim(
        table.name(),
        graph.definition().name(),
        table.isView(),
        new TableShapes(graph.definition()).columns(table.name()),
        start,
        new TableHistory.Generation(
            run, query(graph.definition(), table.name()), isRefreshed ? request : List.of()),
        graph.sinks().values().stream()
            .filter(
                target -> isRefreshed && starts.get(target.name()) == TableClaim.Start.REFRESHED)
            .collect(toMap(Graph.Target::name, Graph.Target::options)),
        isAwaited);
  }
}
