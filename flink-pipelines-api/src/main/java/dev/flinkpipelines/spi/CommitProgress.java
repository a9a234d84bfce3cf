package dev.flinkpipelines.spi;

import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.storage.FlowJournal;
import dev.flinkpipelines.internal.storage.RunStorage;
import java.io.IOException;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.ThreadSafeSimpleCounter;
import org.jspecify.annotations.Nullable;

/**
 * Reports a flow's commits to Flink's metrics and to the pipeline's storage. One thread uses it.
 */
public final class CommitProgress {
  private final FlowIdentity identity;
  private final @Nullable FlowJournal journal;
  private final Counter rowsCommitted;
  private volatile long lastCommitNanos = System.nanoTime();

  public CommitProgress(FlowContext<?> flow, MetricGroup metrics) {
    identity = FlowIdentity.of(flow);
    RunStorage storage = identity.storage();
    journal = storage == null ? null : storage.pipeline().journal(identity.id());
    rowsCommitted = metrics.counter("rowsCommitted", new ThreadSafeSimpleCounter());
    metrics.gauge("millisSinceLastCommit", () -> (System.nanoTime() - lastCommitNanos) / 1_000_000);
  }

  /** Reports that a subtask's input ended by itself, and that all its rows are committed. */
  public void ended(long checkpoint, TaskInfo subtask) throws IOException {
    identity.recordEnd(
        checkpoint, subtask.getIndexOfThisSubtask(), subtask.getNumberOfParallelSubtasks());
  }

  /** Reports rows that are now in the target, with the checkpoint that first held them. */
  public void committed(long checkpoint, long rows) throws IOException {
    rowsCommitted.inc(rows);
    lastCommitNanos = System.nanoTime();
    RunStorage storage = identity.storage();
    if (journal != null && storage != null) {
      journal.recordCommit(storage.at(checkpoint), identity.generation(), rows);
    }
  }
}
