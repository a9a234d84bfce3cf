package dev.flinkpipelines.internal.resume;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.flink.Jobs;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.plan.Graph;
import dev.flinkpipelines.internal.plan.RunPlan;
import dev.flinkpipelines.internal.storage.RunId;
import dev.flinkpipelines.internal.storage.RunStorage;
import dev.flinkpipelines.internal.wording.Names;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.api.common.JobID;
import org.jspecify.annotations.Nullable;

/** How far a submitted run has got, as its job has noted in storage. */
public final class RunProgress {
  private final Graph graph;
  private final RunPlan plan;
  private final Set<String> heldSources;
  private final RunStorage own;

  /** Null unless high availability may have handed this program the job of an earlier run. */
  private final @Nullable JobID recoverable;

  private volatile @Nullable RunStorage found;

  RunProgress(Graph graph, RunPlan plan, Set<String> heldSources, @Nullable JobID job) {
    this.graph = graph;
    this.plan = plan;
    this.heldSources = heldSources;
    this.own = requireNonNull(plan.storage());
    this.recoverable =
        Jobs.areHighlyAvailable(graph.definition().env().getConfiguration()) ? job : null;
  }

  public List<String> flowNames() {
    return graph.flows().stream().map(FlowDefinition::name).toList();
  }

  public String savepointFolder() throws IOException {
    return own.pipeline().savepoints(storage().run()).toString();
  }

  /** Returns whether a stop would now commit all that the sources held, through every table. */
  public boolean hasCaughtUp() throws IOException {
    return storage().catchUp().marks().haveEnded(heldSources);
  }

  public long rowsCommitted(String flow) throws IOException {
    return own.pipeline().journal(find(flow).id()).rowsCommitted(storage().run());
  }

  public boolean hasEnded(String name) throws IOException {
    FlowDefinition<?> flow = find(name);
    RunId run = storage().run();
    return plan.finished().contains(flow.scope())
        || own.pipeline()
            .journal(flow.id())
            .history()
            .filter(history -> history.ended() && history.reached().run().equals(run))
            .isPresent();
  }

  private RunStorage storage() throws IOException {
    if (recoverable != null && found == null) {
      own.pipeline()
          .openRunOf(recoverable.toString())
          .ifPresent(run -> found = new RunStorage(own.pipeline(), run, null));
    }
    return Objects.requireNonNullElse(found, own);
  }

  private FlowDefinition<?> find(String name) {
    return graph.flows().stream()
        .filter(flow -> flow.name().equals(name))
        .findAny()
        .orElseThrow(() ->
            new IllegalArgumentException(
                "There is no flow '" + name + "'." + Names.suggest(name, flowNames())));
  }
}
