package dev.flinkpipelines.commit;

import dev.flinkpipelines.spi.FlowContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;

/** Runs a {@link MessageWriter}, and sends its message ahead of each barrier and at the end. */
final class WriterOperator<T, M> extends AbstractStreamOperator<byte[]>
    implements OneInputStreamOperator<T, byte[]>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  private final FlowContext<T> flow;
  private final WriteProtocol<T, M> protocol;

  private transient MessageWriter<T, M> writer;
  private transient Counter recordsSent;
  private transient Counter bytesSent;
  private transient Counter errors;
  private transient boolean unflushed;

  WriterOperator(FlowContext<T> flow, WriteProtocol<T, M> protocol) {
    this.flow = flow;
    this.protocol = protocol;
  }

  @Override
  public void open() {
    recordsSent = getMetricGroup().counter("numRecordsSend");
    bytesSent = getMetricGroup().counter("numBytesSend");
    errors = getMetricGroup().counter("numRecordsSendErrors");
    try {
      writer = protocol.openWriter(flow.resolveOptions(), getRuntimeContext());
    } catch (Exception e) {
      throw flow.blame(e);
    }
  }

  @Override
  public void processElement(StreamRecord<T> element) {
    try {
      unflushed = true;
      writer.write(element.getValue());
      recordsSent.inc();
    } catch (Exception e) {
      errors.inc();
      throw flow.blame(e);
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) {
    flush();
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
      getContainingTask().getEnvironment().failExternally(failure);
      throw failure;
    }
    unflushed = false;
    bytesSent.inc(writer.bytesWritten() - bytesSent.getCount());
    output.collect(new StreamRecord<>(message));
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(writer, super::close);
  }
}
