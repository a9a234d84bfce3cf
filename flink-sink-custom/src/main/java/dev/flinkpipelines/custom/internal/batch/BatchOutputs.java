package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.spi.BatchWriter;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.spi.SinkSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.InstantiationUtil;

/** The writers that a handler's named writes go through. They stay open from batch to batch. */
final class BatchOutputs<T> implements AutoCloseable {
  /** A handler may name its writes after days or tenants, without end. */
  private static final int MAX_OPEN = 32;

  private final BoundFlow<T> flow;
  private final RuntimeContext task;
  private final Map<String, SinkFormat> formats = new ConcurrentHashMap<>();
  private final SequencedMap<String, Output<T>> open = new LinkedHashMap<>();

  /**
   * An open write.
   *
   * @param state of the sink's format before it was used. It can name a place, as options do.
   */
  private record Output<T>(
      FlowContext<T> context, SinkSpec sink, Optional<ByteBuffer> state, BatchWriter<T> writer) {
    boolean writesTo(SinkSpec other) {
      return sink.options().equals(other.options())
          && (sink.format().equals(other.format())
              || (state.isPresent() && state.equals(stateOf(other.format()))));
    }
  }

  private static Optional<ByteBuffer> stateOf(SinkFormat format) {
    try {
      return Optional.of(ByteBuffer.wrap(InstantiationUtil.serializeObject(format)));
    } catch (IOException _) {
      // A format that is made inside a handler never has to travel.
      return Optional.empty();
    }
  }

  BatchOutputs(FlowContext<T> flow, RuntimeContext task) {
    this.flow = BoundFlow.of(flow);
    this.task = task;
  }

  SinkSpec find(String format, Map<String, String> options) {
    return new SinkSpec(formats.computeIfAbsent(format, flow.formats()::find), options);
  }

  synchronized void write(
      String name, SinkSpec sink, String streamId, long batchId, Iterable<T> rows)
      throws Exception {
    Output<T> output = open.remove(name);
    if (output != null && !output.writesTo(sink)) {
      output.writer().close();
      output = null;
    }
    if (open.size() >= MAX_OPEN) {
      open.pollFirstEntry().getValue().writer().close();
    }
    if (output == null) {
      output = open(name, sink);
    }
    try {
      output.writer().write(streamId + "-" + name, batchId, rows);
    } catch (Exception e) {
      // The handler may catch this and go on, and a failed writer still holds some of the rows.
      IOUtils.closeQuietly(output.writer());
      throw output.context().blame(e);
    }
    open.put(name, output);
  }

  private Output<T> open(String name, SinkSpec sink) {
    List<Problem> problems = new ArrayList<>();
    var context =
        new BoundFlow<>(
            flow.flow(),
            flow.sink() + "/" + name,
            sink.format(),
            flow.formats().parse(sink, cause -> problems.add(Problem.of(cause))),
            flow.type(),
            flow.updates(),
            flow.identity(),
            flow.formats());
    try {
      if (problems.isEmpty()) {
        context.problems().forEach(problems::add);
      }
      if (!problems.isEmpty()) {
        throw new PipelineException(problems, null);
      }
      return new Output<>(
          context, sink, stateOf(sink.format()), sink.format().openBatchWriter(context, task));
    } catch (Exception e) {
      throw context.blame(e);
    }
  }

  @Override
  public synchronized void close() throws Exception {
    List<BatchWriter<T>> writers = open.values().stream().map(Output::writer).toList();
    open.clear();
    IOUtils.closeAll(writers);
  }
}
