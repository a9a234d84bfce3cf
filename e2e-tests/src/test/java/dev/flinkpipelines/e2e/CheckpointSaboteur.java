package dev.flinkpipelines.e2e;

import java.io.IOException;
import java.io.Serializable;
import java.util.concurrent.FutureTask;
import java.util.function.LongPredicate;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Passes rows on, and has one checkpoint aborted without failing the task. */
final class CheckpointSaboteur extends AbstractStreamOperator<Long>
    implements OneInputStreamOperator<Long, Long> {
  private static final long serialVersionUID = 1L;

  private final Choice aborts;

  interface Choice extends LongPredicate, Serializable {}

  private CheckpointSaboteur(Choice aborts) {
    this.aborts = aborts;
  }

  static DataStream<Long> aborting(Choice checkpoints, DataStream<Long> rows) {
    rows.getExecutionEnvironment()
        .getCheckpointConfig()
        .setTolerableCheckpointFailureNumber(Integer.MAX_VALUE);
    return rows.transform("saboteur", Types.LONG, new CheckpointSaboteur(checkpoints));
  }

  @Override
  public void processElement(StreamRecord<Long> element) {
    output.collect(element);
  }

  @Override
  public OperatorSnapshotFutures snapshotState(
      long id, long timestamp, CheckpointOptions options, CheckpointStreamFactory streams)
      throws Exception {
    OperatorSnapshotFutures snapshot = super.snapshotState(id, timestamp, options, streams);
    if (aborts.test(id)) {
      snapshot.setOperatorStateRawFuture(
          new FutureTask<>(() -> {
            throw new IOException("Aborted on purpose");
          }));
    }
    return snapshot;
  }
}
