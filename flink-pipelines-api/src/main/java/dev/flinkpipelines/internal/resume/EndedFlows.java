package dev.flinkpipelines.internal.resume;

import dev.flinkpipelines.internal.flink.SnapshotMetadata.Finished;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.plan.Graph;
import dev.flinkpipelines.internal.plan.SourcePlan;
import dev.flinkpipelines.internal.plan.Uid;
import dev.flinkpipelines.internal.source.TableRead;
import dev.flinkpipelines.internal.storage.FlowJournal;
import dev.flinkpipelines.internal.storage.RunStorage;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.dag.Transformation;
import org.jspecify.annotations.Nullable;

/**
 * Finds the flows that have ended although more rows are to come for them. Flink keeps no position
 * for a source that has finished, so they could only do nothing.
 */
final class EndedFlows {
  private final Graph graph;
  private final StartingPoint start;
  private final SourcePlan sources;

  /** The flows that ended on bounded sources. Some other sources end although they claim not to. */
  private final Set<Scope> bounded = new HashSet<>();

  private final Map<Scope, Optional<String>> answers = new HashMap<>();

  EndedFlows(Graph graph, StartingPoint start, SourcePlan sources, @Nullable RunStorage storage)
      throws IOException {
    this.graph = graph;
    this.start = start;
    this.sources = sources;
    for (FlowDefinition<?> flow : graph.flows()) {
      if (hasEnded(flow.scope()) && storage != null && storage.pipeline().wasBounded(flow.id())) {
        bounded.add(flow.scope());
      }
    }
  }

  /** Returns why a flow would miss rows, if it would. */
  Optional<String> whyRowsWouldBeMissed(FlowDefinition<?> flow) {
    Optional<String> answer = answers.get(flow.scope());
    if (answer == null) {
      answer = examine(flow);
      answers.put(flow.scope(), answer);
    }
    return answer;
  }

  private Optional<String> examine(FlowDefinition<?> flow) {
    for (Transformation<?> source : graph.topology().sourcesFeeding(flow.scope())) {
      Optional<String> table = TableRead.of(source).map(TableRead::table);
      boolean hasEnded = hasEnded(flow.scope());
      if (!hasEnded && !hasFinished(source)) {
        continue;
      }
      if (table.isPresent()
          && graph.definition().writers(table.get()).stream()
              .anyMatch(writer ->
                  start.generation(writer.scope()).isEmpty()
                      || whyRowsWouldBeMissed(writer).isPresent())) {
        return Optional.of("table '" + table.get() + "' is to get more rows");
      } else if (sources.goesOn(source)
          && (SourcePlan.hasAdapter(source) || bounded.contains(flow.scope()))) {
        return Optional.of("its source '" + source.getName() + "' is now to be read as it grows");
      }
    }
    return Optional.empty();
  }

  private boolean hasEnded(Scope flow) {
    return start.snapshot().filter(snapshot -> snapshot.hasFinished(flow)).isPresent()
        || start.history(flow).filter(FlowJournal.History::ended).isPresent();
  }

  /** One source of a flow may have finished while another goes on. */
  private boolean hasFinished(Transformation<?> source) {
    return start.snapshot().stream()
        .flatMap(snapshot -> snapshot.operators().stream())
        .filter(operator ->
            operator.finished() == Finished.ALL
                && operator.name().equals("Source: " + source.getName()))
        .anyMatch(
            operator -> operator.uid().map(Uid::scope).equals(graph.topology().owner(source)));
  }
}
