package dev.flinkpipelines.internal.flink;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.JobStatusHook;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionJobVertex;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;
import org.apache.flink.streaming.api.operators.CoordinatedOperatorFactory;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a {@link JobObserver} its place on the JobManager. It sends no events, and its state is
 * empty.
 */
final class ObserverCoordinator implements OperatorCoordinator {
  private static final Logger LOG = LoggerFactory.getLogger(ObserverCoordinator.class);

  private final Context context;
  private final JobObserver observer;

  private ObserverCoordinator(Context context, JobObserver observer) {
    this.context = context;
    this.observer = observer;
  }

  static <O> void attach(OneInputTransformation<?, O> step, JobObserver observer) {
    Fields.write(
        step,
        "operatorFactory",
        new Factory<>((SimpleOperatorFactory<O>) step.getOperatorFactory(), observer));
  }

  private static final class Factory<O> extends SimpleOperatorFactory<O>
      implements CoordinatedOperatorFactory<O> {
    private static final long serialVersionUID = 1L;

    private final JobObserver observer;

    Factory(SimpleOperatorFactory<O> plain, JobObserver observer) {
      super(plain.getOperator());
      this.observer = observer;
      setChainingStrategy(plain.getChainingStrategy());
    }

    /**
     * Only an operator with a handler acknowledges checkpoints to its coordinator, which else would
     * remember them all.
     */
    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals") // The signature is Flink's.
    public <T extends StreamOperator<O>> T createStreamOperator(
        StreamOperatorParameters<O> parameters) {
      parameters
          .getOperatorEventDispatcher()
          .registerEventHandler(parameters.getStreamConfig().getOperatorID(), _ -> {});
      return super.createStreamOperator(parameters);
    }

    @Override
    public Provider getCoordinatorProvider(String operatorName, OperatorID operator) {
      return new Maker(operator, observer);
    }
  }

  private record Maker(OperatorID getOperatorId, JobObserver observer) implements Provider {
    @Override
    public OperatorCoordinator create(Context context) {
      return new ObserverCoordinator(context, observer);
    }
  }

  private record Hook(AccessExecutionGraph job, JobObserver observer) implements JobStatusHook {
    @Override
    public void onCreated(JobID id) {}

    @Override
    public void onFinished(JobID id) {
      boolean wasStopped =
          Optional.ofNullable(job.getCheckpointStatsSnapshot())
              .map(checkpoints -> checkpoints.getHistory().getLatestSavepoint())
              .filter(savepoint -> savepoint.getProperties().isSynchronous())
              .isPresent();
      observer.ended(wasStopped ? JobObserver.End.STOPPED : JobObserver.End.FINISHED, null);
    }

    @Override
    public void onFailed(JobID id, Throwable cause) {
      observer.ended(JobObserver.End.FAILED, cause);
    }

    @Override
    public void onCanceled(JobID id) {
      observer.ended(JobObserver.End.CANCELLED, null);
    }
  }

  @Override
  public void start() {
    observer.started();
    try {
      var vertices =
          (List<?>)
              Fields.read(
                  WholeCheckpoints.flinksOwn(requireNonNull(context.getCheckpointCoordinator())),
                  "jobVerticesInTopologyOrder");
      var job = (AccessExecutionGraph) ((ExecutionJobVertex) vertices.getFirst()).getGraph();
      List<Object> hooks = new ArrayList<>((List<?>) Fields.read(job, "jobStatusHooks"));
      hooks.add(new Hook(job, observer));
      Fields.write(job, "jobStatusHooks", hooks);
    } catch (RuntimeException e) {
      LOG.warn("This version of Flink does not tell the event log how the job ends.", e);
    }
  }

  @Override
  public void checkpointCoordinator(long checkpoint, CompletableFuture<byte[]> state) {
    state.complete(new byte[0]);
  }

  @Override
  public void resetToCheckpoint(long checkpoint, byte @Nullable [] state) {}

  @Override
  public void notifyCheckpointComplete(long checkpoint) {}

  @Override
  public void handleEventFromOperator(int subtask, int attempt, OperatorEvent event) {}

  @Override
  public void subtaskReset(int subtask, long checkpoint) {}

  @Override
  public void executionAttemptFailed(int subtask, int attempt, @Nullable Throwable reason) {}

  @Override
  public void executionAttemptReady(int subtask, int attempt, SubtaskGateway gateway) {}

  @Override
  public void close() {}
}
