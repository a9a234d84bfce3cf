package dev.flinkpipelines.internal.commit;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.spi.BatchWriter;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Commits each batch as the epoch of its id, and skips one that the target already holds. */
final class EpochBatchWriter<T, M> implements BatchWriter<T> {
  private final WriteProtocol<T, M> protocol;
  private final FlowContext<T> flow;
  private final SinkOptions options;
  private final RuntimeContext task;
  private final EpochTarget<M> target;
  private @Nullable MessageWriter<T, M> writer;

  EpochBatchWriter(
      FlowContext<T> flow, WriteProtocol<T, M> protocol, SinkOptions options, RuntimeContext task)
      throws Exception {
    this.flow = flow;
    this.protocol = protocol;
    this.options = options;
    this.task = task;
    this.target = protocol.openTarget(options, task);
  }

  @Override
  public void write(String series, long batchId, Iterable<T> rows) throws Exception {
    var id = new EpochId(batchId + 1, 0);
    Iterator<T> remaining = rows.iterator();
    if (!remaining.hasNext() || holds(series, id)) {
      return;
    }
    if (writer == null) {
      writer = protocol.openWriter(options, task);
    }
    var locator = new RowLocator<>(flow, "this write of batch " + batchId, null);
    while (remaining.hasNext()) {
      T row = remaining.next();
      try {
        locator.next();
        writer.write(row);
      } catch (PipelineException e) {
        throw locator.locate(e, row);
      }
    }
    var epoch = new Epoch<>(series, id, List.of(writer.flush()), false);
    CommitAttempts.untilHeld(protocol, target, epoch, () -> holds(series, id));
  }

  private boolean holds(String series, EpochId id) throws Exception {
    TargetState state = target.inspect(series, Ledger.NOTHING);
    if (state instanceof TargetState.RolledBack loss) {
      refuse(loss);
    }
    return state instanceof TargetState.Recorded recorded
        && recorded.last() != null
        && recorded.last().number() >= id.number();
  }

  private static void refuse(TargetState.RolledBack loss) {
    throw new PipelineException(EpochCommitter.describe(loss));
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(writer, () -> target.audit(true).ifPresent(EpochBatchWriter::refuse), target);
  }
}
