package dev.flinkpipelines.internal.commit;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.internal.events.CountingOperator;
import dev.flinkpipelines.internal.flow.Rejects;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.spi.FlowContext;
import java.util.Optional;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;

/** Runs a {@link MessageWriter}, and sends its message ahead of each barrier and at the end. */
final class WriterOperator<T, M> extends CountingOperator<byte[]>
    implements OneInputStreamOperator<T, byte[]>, BoundedOneInput, Rejects.Source {
  private static final long serialVersionUID = 1L;

  private final FlowContext<T> flow;
  private final WriteProtocol<T, M> protocol;

  private final Rejects<T> rejects;

  private transient Backlog backlog;
  private transient MessageWriter<T, M> writer;
  private transient SendMetrics sent;
  private transient boolean unflushed;
  private transient RowLocator<T> locator;

  WriterOperator(FlowContext<T> flow, WriteProtocol<T, M> protocol) {
    super(flow);
    this.flow = flow;
    this.protocol = protocol;
    this.rejects = new Rejects<>(flow);
  }

  @Override
  public Optional<Rejects<?>> rejects() {
    return protocol.rejectsRows() ? Optional.of(rejects) : Optional.empty();
  }

  @Override
  protected boolean counts() {
    return rejects.isQuarantined();
  }

  @Override
  public void open() {
    locator = new RowLocator<>(flow, task().info());
    sent = SendMetrics.in(getMetricGroup());
    backlog = new Backlog(flow, getRuntimeContext());
    try {
      writer = protocol.openWriter(flow.resolveOptions(), getRuntimeContext());
    } catch (Exception e) {
      throw flow.blame(e);
    }
  }

  @Override
  public void processElement(StreamRecord<T> element) {
    try {
      if (!unflushed) {
        // The backlog grows only at checkpoints, so one look after each is enough.
        backlog.awaitRoom();
      }
      locator.next();
      writer.write(element.getValue());
      unflushed = true;
      sent.records().inc();
    } catch (RejectedRowException e) {
      sent.errors().inc();
      rejects.divert(element.getValue(), e, () -> locator.describe(element.getValue()), output);
      countRejectBySink();
    } catch (PipelineException e) {
      sent.errors().inc();
      throw flow.blame(locator.locate(e, element.getValue()));
    } catch (Exception e) {
      sent.errors().inc();
      throw flow.blame(e);
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
    super.prepareSnapshotPreBarrier(checkpointId);
    flush();
    backlog.barrierPassed();
  }

  @Override
  public void endInput() {
    flush();
  }

  private void flush() {
    if (!unflushed) {
      return;
    }
    byte[] message;
    try {
      message = Commits.encode(protocol, writer.flush());
    } catch (Exception e) {
      // Flink may only decline the checkpoint and go on, but these rows are in no later one.
      RuntimeException failure = flow.blame(e);
      task().fail(failure);
      throw failure;
    }
    unflushed = false;
    sent.bytes().inc(writer.bytesWritten() - sent.bytes().getCount());
    output.collect(new StreamRecord<>(message));
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(writer, super::close);
  }
}
