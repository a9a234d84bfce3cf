package dev.flinkpipelines.internal.resume;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.PipelineEvent;
import dev.flinkpipelines.RunSummary;
import dev.flinkpipelines.internal.events.EventLog;
import dev.flinkpipelines.internal.events.Events;
import dev.flinkpipelines.internal.events.JobFailures;
import dev.flinkpipelines.internal.events.RunEnd;
import dev.flinkpipelines.internal.events.RunRecorder;
import dev.flinkpipelines.internal.events.RunStart;
import dev.flinkpipelines.internal.flink.Jobs;
import dev.flinkpipelines.internal.flink.StepCode;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.model.Dataset;
import dev.flinkpipelines.internal.model.Expectation;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.Scope;
import dev.flinkpipelines.internal.operator.FlowGate;
import dev.flinkpipelines.internal.plan.Graph;
import dev.flinkpipelines.internal.plan.RunPlan;
import dev.flinkpipelines.internal.storage.RunStorage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** A run's entry in the event log, as the program that submits it sees that. */
public final class RunLog {
  private static final Duration POLL = Duration.ofMillis(10);

  private final RunStart start;
  private final @Nullable RunStorage storage;
  private final JobFailures failures;
  private final boolean mayBeRunAgain;

  /** Call it before the flows are attached, while the environment has only the user's steps. */
  RunLog(Graph graph, RunPlan plan, StartingPoint from) {
    List<FlowDefinition<?>> flows =
        graph.flows().stream().filter(flow -> !flow.carriesEvents()).toList();
    this.storage = plan.storage();
    this.mayBeRunAgain = Jobs.mayRunMainAgain(graph.definition().env().getConfiguration());
    this.failures = new JobFailures(steps(graph));
    this.start =
        new RunStart(
            graph.definition().name(),
            storage == null ? "" : storage.run().toString(),
            Instant.now(),
            from.place(),
            flows.stream()
                .filter(flow -> plan.refreshed().contains(flow.scope()) && !flow.isDerived())
                .flatMap(flow ->
                    Stream.concat(
                        Stream.of(flow.name()),
                        graph.definition().table(flow.target()).map(Dataset::name).stream()))
                .distinct()
                .toList(),
            flows.stream()
                .map(flow ->
                    new RunStart.Flow(
                        flow.name(),
                        flow.target(),
                        flow.expectations().stream().map(Expectation::name).toList()))
                .toList());
  }

  private static Map<String, List<JobFailures.Suspect>> steps(Graph graph) {
    Map<Scope, String> names = new HashMap<>();
    graph.flows().forEach(flow -> names.put(flow.scope(), flow.label()));
    Map<String, List<JobFailures.Suspect>> steps = new HashMap<>();
    for (Scope scope : graph.topology().scopes()) {
      for (Transformation<?> step :
          scope.equals(Scope.JOB)
              ? List.<Transformation<?>>of()
              : graph.topology().operators(scope)) {
        var suspect =
            new JobFailures.Suspect(names.getOrDefault(scope, scope.toString()), step.getName());
        StepCode.of(step)
            .forEach(code -> steps.computeIfAbsent(code, _ -> new ArrayList<>()).add(suspect));
      }
    }
    return steps;
  }

  /** Returns the events that the run sends before its own counts. */
  List<PipelineEvent> openingEvents(StartingPoint from) throws IOException {
    return Events.openingEvents(log(), start, from::follows);
  }

  /** Has the job record its start and end. */
  void attach(StreamExecutionEnvironment env, Set<String> held) {
    if (storage != null) {
      var recorder = new RunRecorder(storage, start, held, failures);
      env.getTransformations().stream()
          .filter(step -> Transformations.operatorOf(step, FlowGate.class).isPresent())
          .findFirst()
          .ifPresent(recorder::attachTo);
    }
  }

  public Exception clearest(Exception failure) {
    return failures.clearest(failure);
  }

  public RunSummary summary() throws IOException {
    return log().summary(current());
  }

  /** Returns the summary of a run that needed no job. */
  public RunSummary withoutWork() {
    return start.summary(
        Map.of(), Optional.of(new RunEnd(Instant.now(), RunSummary.Outcome.COMPLETED, "")));
  }

  /** Flink reports a job's end to its client while the JobManager is still writing it down. */
  public void awaitEnd() {
    Deadline deadline = Deadline.fromNow(RunRecorder.PATIENCE);
    try {
      String run = current().run();
      while (log().hasBegun(run) && log().end(run).isEmpty() && deadline.hasTimeLeft()) {
        Thread.sleep(POLL);
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    } catch (IOException _) {
      // Whoever reads the log learns of that. The job's own result must not be hidden.
    }
  }

  /** High availability runs {@code main()} again, and hands it the job of an earlier run. */
  private RunStart current() throws IOException {
    if (!mayBeRunAgain || log().hasBegun(start.run())) {
      return start;
    }
    RunStart newest = log().starts().reversed().stream().findFirst().orElse(start);
    return log().end(newest.run()).filter(end -> end.at().isBefore(start.at())).isPresent()
        ? start
        : newest;
  }

  private EventLog log() {
    return EventLog.of(requireNonNull(storage).pipeline());
  }
}
