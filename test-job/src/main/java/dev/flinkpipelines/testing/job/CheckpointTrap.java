package dev.flinkpipelines.testing.job;

import java.io.IOException;
import java.util.concurrent.FutureTask;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Passes rows on, and lets a test abort a checkpoint without failing a task. */
final class CheckpointTrap<T> extends AbstractStreamOperator<T>
    implements OneInputStreamOperator<T, T> {
  private static final long serialVersionUID = 1L;

  private final Traps traps;

  CheckpointTrap(Traps traps) {
    this.traps = traps;
  }

  @Override
  public void processElement(StreamRecord<T> element) {
    output.collect(element);
  }

  @Override
  public OperatorSnapshotFutures snapshotState(
      long id, long timestamp, CheckpointOptions options, CheckpointStreamFactory streams)
      throws Exception {
    OperatorSnapshotFutures snapshot = super.snapshotState(id, timestamp, options, streams);
    try {
      traps.pass("checkpoint");
    } catch (IOException e) {
      snapshot.setOperatorStateRawFuture(
          new FutureTask<>(() -> {
            throw e;
          }));
    }
    return snapshot;
  }
}
