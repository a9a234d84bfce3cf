package dev.flinkpipelines.internal.resume;

import dev.flinkpipelines.RunSummary;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.events.EventLog;
import dev.flinkpipelines.internal.events.RunStart;
import dev.flinkpipelines.internal.flink.Jobs;
import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.plan.Graph;
import dev.flinkpipelines.internal.plan.GraphCompiler;
import dev.flinkpipelines.internal.plan.RunPlan;
import dev.flinkpipelines.internal.storage.FlowJournal;
import dev.flinkpipelines.internal.storage.PipelineStorage;
import dev.flinkpipelines.internal.storage.RunStorage;
import dev.flinkpipelines.internal.wording.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExternalizedCheckpointRetention;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.RecoveryClaimMode;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A pipeline attached to its environment and ready to submit. Storage is only read here. */
public final class Launch {
  private static final Logger LOG = LoggerFactory.getLogger(Launch.class);

  private final Graph graph;
  private final RunPlan plan;

  /** The uids of the sources at whose ends the job must be stopped. */
  private final Set<String> held;

  private final RunLog runLog;

  private Launch(Graph graph, RunPlan plan, Set<String> held, RunLog runLog) {
    this.runLog = runLog;
    this.held = held;
    this.graph = graph;
    this.plan = plan;
  }

  /** Attaches the flows for a platform that chooses the snapshot and keeps the checkpoints. */
  public static void attach(Graph graph) {
    prepare(graph, false, false);
  }

  /**
   * Attaches the flows and points Flink at the snapshot to go on from.
   *
   * @param isTriggered whether to process only what the sources hold now
   */
  public static Launch resume(Graph graph, boolean isTriggered) {
    requireStorage(graph.definition());
    return prepare(graph, true, isTriggered);
  }

  /** Reads the runs in a pipeline's event log, oldest first. */
  public static List<RunSummary> pastRuns(Definition definition) throws IOException {
    requireStorage(definition);
    EventLog log = EventLog.of(open(definition).orElseThrow());
    List<RunSummary> runs = new ArrayList<>();
    for (RunStart start : log.starts()) {
      runs.add(log.summary(start));
    }
    return List.copyOf(runs);
  }

  private static void requireStorage(Definition definition) {
    if (definition.storage().isEmpty()) {
      throw new PipelineException(
          "Pipeline '%s' has nowhere to keep its progress. Call pipeline.storage(...) or set '%s'."
              .formatted(definition.name(), CheckpointingOptions.CHECKPOINTS_DIRECTORY.key()));
    }
  }

  private static Launch prepare(Graph graph, boolean resumes, boolean isTriggered) {
    Definition definition = graph.definition();
    List<String> problems = new ArrayList<>();
    StartingPoint start;
    RunPlan plan;
    Set<String> held;
    RunLog runLog;
    try {
      Optional<PipelineStorage> storage = open(definition);
      Optional<String> given =
          definition
              .env()
              .getConfiguration()
              .getOptional(StateRecoveryOptions.SAVEPOINT_PATH)
              .filter(path -> !path.isBlank());
      RunStorage run =
          storage.isEmpty()
              ? null
              : new RunStorage(
                  storage.get(),
                  storage.get().nextRun(),
                  resumes && given.isEmpty() ? storage.get().newestSnapshot() : null);
      Map<Scope, FlowJournal.History> histories = StartingPoint.histories(graph, storage);
      start =
          resumes && given.isEmpty()
              ? StartingPoint.newest(storage.orElseThrow(), histories)
              : StartingPoint.given(
                  given, Jobs.areHighlyAvailable(definition.env().getConfiguration()), histories);
      plan = new RunPlanner(graph, start, resumes, problems).plan(run, isTriggered);
      runLog = new RunLog(graph, plan, start);
      held =
          GraphCompiler.compile(
              graph,
              plan,
              definition.eventSink().isEmpty() ? List.of() : runLog.openingEvents(start));
      runLog.attach(definition.env(), held);
      Optional<StateAudit> audit =
          start.snapshot().map(snapshot -> new StateAudit(graph, plan, snapshot, problems));
      audit.ifPresent(StateAudit::run);
      PipelineException.throwIfAny(problems.stream().distinct().toList());
      definition
          .env()
          .configure(
              settings(
                  definition.env().getConfiguration(), run, start, resumes, given.isPresent()));
      // Managed services forbid this key, so it is set only where it is needed.
      if (audit.filter(StateAudit::dropsState).isPresent()) {
        definition
            .env()
            .configure(
                new Configuration()
                    .set(StateRecoveryOptions.SAVEPOINT_IGNORE_UNCLAIMED_STATE, true));
      }
    } catch (IOException e) {
      throw new PipelineException(
          "Pipeline '%s' cannot read its storage at %s: %s"
              .formatted(definition.name(), definition.storage().orElse(""), e.getMessage()),
          e);
    }
    var launch = new Launch(graph, plan, held, runLog);
    launch.log(start);
    return launch;
  }

  private static Optional<PipelineStorage> open(Definition definition) throws IOException {
    if (definition.storage().isEmpty()) {
      return Optional.empty();
    }
    var root = new Path(definition.storage().get());
    return Optional.of(
        new PipelineStorage(root.makeQualified(root.getFileSystem()), definition.name()));
  }

  private static Configuration settings(
      ReadableConfig current,
      @Nullable RunStorage run,
      StartingPoint start,
      boolean resumes,
      boolean snapshotWasGiven) {
    var settings = new Configuration();
    if (run != null
        && (resumes || current.getOptional(CheckpointingOptions.CHECKPOINTS_DIRECTORY).isEmpty())) {
      // Claiming would delete a checkpoint that another copy needs, or share files with a pruned
      // run.
      settings.set(StateRecoveryOptions.RESTORE_MODE, RecoveryClaimMode.NO_CLAIM);
      settings.set(CheckpointingOptions.CHECKPOINT_STORAGE, "filesystem");
      settings.set(
          CheckpointingOptions.CHECKPOINTS_DIRECTORY,
          run.pipeline().checkpoints(run.run()).toString());
      settings.set(
          CheckpointingOptions.EXTERNALIZED_CHECKPOINT_RETENTION,
          ExternalizedCheckpointRetention.RETAIN_ON_CANCELLATION);
    }
    if (start.snapshot().isPresent() && !snapshotWasGiven) {
      settings.set(StateRecoveryOptions.SAVEPOINT_PATH, start.snapshot().get().path());
    }
    return settings;
  }

  private void log(StartingPoint start) {
    String name = graph.definition().name();
    List<String> done = names(plan.finished()::contains);
    if (!hasWork()) {
      LOG.warn(
          "Pipeline '{}' has nothing to do: {} read all input in an earlier run. Call fullRefresh"
              + " to read it again and append all its rows a second time.",
          name,
          Names.quoted(done));
      return;
    }
    for (FlowDefinition<?> flow : graph.flows()) {
      if (plan.finished().contains(flow.scope())
          && graph.topology().sources(flow.scope()).stream().anyMatch(plan.sources()::goesOn)) {
        LOG.warn(
            "Flow '{}' does not run: its source claims to be unbounded, but ended in an earlier"
                + " run.",
            flow.name());
      }
    }
    List<String> refreshed = names(plan.refreshed()::contains);
    LOG.info(
        "Pipeline '{}' starts from {}, because {}.{}{}",
        name,
        start.place(),
        start.reason(),
        refreshed.isEmpty() ? "" : " Refreshed: " + Names.quoted(refreshed) + ".",
        done.isEmpty() ? "" : " Finished earlier: " + Names.quoted(done) + ".");
  }

  private List<String> names(Predicate<Scope> test) {
    return graph.flows().stream()
        .filter(flow -> test.test(flow.scope()))
        .map(FlowDefinition::name)
        .toList();
  }

  /** Returns whether any flow is left to run. */
  public boolean hasWork() {
    return graph.flows().stream().anyMatch(flow -> !plan.finished().contains(flow.scope()));
  }

  public RunLog runLog() {
    return runLog;
  }

  /** Returns the view of the run that has become this job, or that needed none. */
  public RunProgress progress(@Nullable JobID job) {
    return new RunProgress(graph, plan, held, job);
  }

  /** Returns whether the job must be stopped once it {@link RunProgress#hasCaughtUp}. */
  public boolean isTriggered() {
    return !held.isEmpty();
  }
}
