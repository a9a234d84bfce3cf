package dev.flinkpipelines.internal.operator;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.change.Reconciler;
import dev.flinkpipelines.internal.events.CountingOperator;
import dev.flinkpipelines.internal.events.Counts;
import dev.flinkpipelines.internal.events.Tally;
import dev.flinkpipelines.internal.flink.Barrier;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.runtime.CheckpointRules;
import dev.flinkpipelines.internal.runtime.EndOfInput;
import java.io.IOException;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Stands between a flow and its sink: admits the rows, and has the flow's progress recorded. */
public final class FlowGate<T> extends CountingOperator<T>
    implements OneInputStreamOperator<T, T>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  private final BoundFlow<T> flow;
  private final RunDuties duties;

  private final Reconciler.@Nullable Settings<T> reconciling;
  private transient @Nullable Reconciler<T> reconciler;
  private transient FlowRecorder recorder;
  private transient @Nullable ExpiryWatch expiry;
  private transient long rowsSinceBarrier;
  private transient Tally.Count rows;
  private boolean countsCommits;
  private transient EndOfInput end;

  public FlowGate(
      BoundFlow<T> flow, RunDuties duties, Reconciler.@Nullable Settings<T> reconciling) {
    super(flow);
    this.flow = flow;
    this.reconciling = reconciling;
    this.duties = duties;
  }

  /** Notes, before submission, that each writer commits by itself. */
  public void countCommits() {
    countsCommits = true;
  }

  @Override
  public void open() {
    rows = count(Counts.ROWS);
    end = new EndOfInput();
    PipelineException.throwIfAny(duties.refusals());
    reconciler = reconciling == null ? null : new Reconciler<>(reconciling, getRuntimeContext());
    try {
      CheckpointRules.enforce(task());
      recorder = new FlowRecorder(flow, duties, task(), getMetricGroup());
      expiry =
          flow.format()
              .pendingLifetime(flow)
              .map(lifetime ->
                  new ExpiryWatch(
                      lifetime,
                      task().jobSettings().get(CheckpointingOptions.CHECKPOINTING_INTERVAL),
                      failure -> task().fail(flow.blame(failure))))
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
    if (rowsSinceBarrier++ == 0) {
      count(Counts.COMMITS).add(countsCommits ? 1 : 0);
      if (expiry != null) {
        expiry.firstRowAfterBarrier();
      }
    }
    rows.add(1);
    output.collect(element);
  }

  @Override
  public void endInput() {
    end.inputEnded();
  }

  @Override
  protected void beforeSnapshot(Barrier barrier) throws IOException {
    end.snapshot(barrier);
    recorder.barrier(barrier, rowsSinceBarrier);
    rowsSinceBarrier = 0;
    if (expiry != null) {
      expiry.barrier(barrier.checkpoint());
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    recorder.completed(checkpointId, end.isReachedBy(checkpointId));
    if (expiry != null) {
      expiry.completed(checkpointId);
    }
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(expiry, recorder, super::close);
  }
}
