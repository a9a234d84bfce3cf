package dev.flinkpipelines.custom.internal.function;

import dev.flinkpipelines.RowWriter;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.internal.commit.SendMetrics;
import dev.flinkpipelines.internal.events.RejectingOperator;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.spi.FlowContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.RunnableWithException;
import org.jspecify.annotations.Nullable;

/** Runs a {@link RowWriter} in each subtask. */
public final class ForeachOperator<T> extends RejectingOperator<T, Void>
    implements OneInputStreamOperator<T, Void>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  private final FlowContext<T> flow;
  private final RowWriter<T> rows;

  private transient boolean isOpen;
  private transient SendMetrics sent;
  private transient RowLocator<T> locator;
  private transient boolean inputEnded;
  private transient @Nullable Throwable error;

  public ForeachOperator(FlowContext<T> flow, RowWriter<T> rows) {
    super(flow);
    this.flow = flow;
    this.rows = rows;
  }

  @Override
  public void open() {
    locator = new RowLocator<>(flow, task().info());
    sent = SendMetrics.in(getMetricGroup());
    run(() -> rows.open(getRuntimeContext().getTaskInfo().getIndexOfThisSubtask()));
    isOpen = true;
  }

  @Override
  public void processElement(StreamRecord<T> element) {
    run(() -> {
      try {
        locator.next();
        rows.process(element.getValue());
        sent.records().inc();
      } catch (RejectedRowException e) {
        sent.errors().inc();
        rejects.divert(element.getValue(), e, () -> locator.describe(element.getValue()), output);
        countRejectBySink();
      }
    });
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
    super.prepareSnapshotPreBarrier(checkpointId);
    if (!inputEnded) {
      flush();
    }
  }

  @Override
  public void endInput() {
    inputEnded = true;
    flush();
  }

  private void flush() {
    try {
      run(rows::flush);
    } catch (RuntimeException e) {
      // Flink may only decline the checkpoint and go on, and the next flush may not have these
      // rows.
      task().fail(e);
      throw e;
    }
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(isOpen ? () -> run(() -> rows.close(error)) : null, super::close);
  }

  private void run(RunnableWithException step) {
    try {
      UserCode.run(step);
    } catch (Exception e) {
      error = e instanceof PipelineException && e.getCause() != null ? e.getCause() : e;
      throw flow.blame(e);
    }
  }
}
