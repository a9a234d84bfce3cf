package dev.flinkpipelines.custom;

import dev.flinkpipelines.RowWriter;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.spi.FlowContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.util.function.RunnableWithException;
import org.jspecify.annotations.Nullable;

/** Runs a {@link RowWriter} in each subtask. */
record ForeachSink<T>(FlowContext<T> flow, RowWriter<T> rows) implements Sink<T> {
  @Override
  public SinkWriter<T> createWriter(WriterInitContext task) {
    var writer = new Writer<>(flow, rows);
    writer.run(() -> rows.open(task.getTaskInfo().getIndexOfThisSubtask()));
    return writer;
  }

  private static final class Writer<T> implements SinkWriter<T> {
    private final FlowContext<T> flow;
    private final RowWriter<T> rows;
    private @Nullable Throwable error;

    Writer(FlowContext<T> flow, RowWriter<T> rows) {
      this.flow = flow;
      this.rows = rows;
    }

    @Override
    public void write(T row, Context context) {
      run(() -> rows.process(row));
    }

    @Override
    public void flush(boolean endOfInput) {
      run(rows::flush);
    }

    @Override
    public void close() {
      run(() -> rows.close(error));
    }

    void run(RunnableWithException step) {
      try {
        UserCode.run(step);
      } catch (Exception e) {
        error = e instanceof PipelineException && e.getCause() != null ? e.getCause() : e;
        throw flow.blame(e);
      }
    }
  }
}
