package dev.flinkpipelines.graph;

import dev.flinkpipelines.change.Reconciler;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.runtime.CheckpointRules;
import dev.flinkpipelines.runtime.Lifecycle;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Stands between a flow and its sink: admits the rows, and has the flow's progress recorded. */
final class FlowGate<T> extends AbstractStreamOperator<T>
    implements OneInputStreamOperator<T, T>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  private final FlowContext<T> flow;
  private final FlowRecorder.Duties duties;

  private final Reconciler.@Nullable Settings<T> reconciling;
  private transient @Nullable Reconciler<T> reconciler;
  private transient FlowRecorder recorder;
  private transient @Nullable ExpiryWatch expiry;
  private transient long rowsSinceBarrier;
  private transient boolean inputEnded;

  /** It stays set, since Flink may take one more checkpoint while the tasks finish. */
  private transient boolean stopping;

  FlowGate(
      FlowContext<T> flow,
      FlowRecorder.Duties duties,
      Reconciler.@Nullable Settings<T> reconciling) {
    this.flow = flow;
    this.reconciling = reconciling;
    this.duties = duties;
  }

  @Override
  public void open() {
    reconciler = reconciling == null ? null : new Reconciler<>(reconciling, getRuntimeContext());
    try {
      CheckpointRules.enforce(getContainingTask());
      recorder = new FlowRecorder(flow, duties, getContainingTask(), getMetricGroup());
      expiry =
          flow.format()
              .pendingLifetime(flow)
              .map(lifetime ->
                  new ExpiryWatch(
                      lifetime,
                      getContainingTask()
                          .getJobConfiguration()
                          .get(CheckpointingOptions.CHECKPOINTING_INTERVAL),
                      failure ->
                          getContainingTask().getEnvironment().failExternally(flow.blame(failure))))
              .orElse(null);
    } catch (IOException | PipelineException e) {
      throw flow.blame(e);
    }
  }

  @Override
  public void processElement(StreamRecord<T> element) throws Exception {
    flow.requireAdmissible(element.getValue());
    if (reconciler == null) {
      admit(element);
      return;
    }
    T change = reconciler.apply(element.getValue());
    if (change != null) {
      admit(element.copy(change));
    }
  }

  private void admit(StreamRecord<T> element) {
    if (rowsSinceBarrier++ == 0 && expiry != null) {
      expiry.firstRowAfterBarrier();
    }
    output.collect(element);
  }

  @Override
  public void endInput() {
    inputEnded = true;
  }

  @Override
  public OperatorSnapshotFutures snapshotState(
      long checkpointId, long timestamp, CheckpointOptions options, CheckpointStreamFactory streams)
      throws Exception {
    if (Lifecycle.isStop(options)) {
      stopping = true;
      recorder.stopping(checkpointId, options.getTargetLocation());
    }
    // A stop with --drain ends the input too, but the sources have not run dry.
    recorder.barrier(checkpointId, rowsSinceBarrier, inputEnded && !stopping);
    rowsSinceBarrier = 0;
    if (expiry != null) {
      expiry.barrier(checkpointId);
    }
    return super.snapshotState(checkpointId, timestamp, options, streams);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    recorder.completed(checkpointId);
    if (expiry != null) {
      expiry.completed(checkpointId);
    }
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(expiry, recorder, super::close);
  }
}
