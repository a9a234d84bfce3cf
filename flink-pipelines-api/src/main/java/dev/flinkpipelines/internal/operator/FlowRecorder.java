package dev.flinkpipelines.internal.operator;

import dev.flinkpipelines.internal.flink.Barrier;
import dev.flinkpipelines.internal.flink.RunningTask;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.runtime.BackgroundWork;
import dev.flinkpipelines.internal.runtime.Workers;
import dev.flinkpipelines.internal.storage.RunStorage;
import dev.flinkpipelines.spi.CommitProgress;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/** Keeps a pipeline's storage up to date from inside one subtask of a flow. */
public final class FlowRecorder implements AutoCloseable {

  private final FlowIdentity identity;
  private final @Nullable RunStorage storage;
  private final RunDuties duties;
  private final TaskInfo subtask;
  private final @Nullable CommitProgress progress;
  private final BackgroundWork work;

  /** The rows before each barrier whose checkpoint is not complete. */
  private final NavigableMap<Long, Long> rowsByCheckpoint = new TreeMap<>();

  private boolean checkpointed;

  FlowRecorder(FlowContext<?> flow, RunDuties duties, RunningTask task, MetricGroup metrics)
      throws IOException {
    this.identity = FlowIdentity.of(flow);
    this.storage = identity.storage();
    this.duties = duties;
    this.subtask = task.info();
    this.progress = flow.format().reportsCommits() ? null : new CommitProgress(flow, metrics);
    this.work = new BackgroundWork("record-" + flow.flow(), Workers.STORAGE, task, flow::blame);
    if (storage != null && isFirstSubtask()) {
      storage.claim();
      duties.begin(storage, identity);
    }
  }

  /** Notes the rows since the last barrier and, at a stop, where its savepoint goes. */
  void barrier(Barrier barrier, long rows) throws IOException {
    if (storage != null && barrier.stopLocation().isPresent()) {
      storage
          .pipeline()
          .recordStop(
              storage.at(barrier.checkpoint()),
              identity.id() + "_" + subtask.getIndexOfThisSubtask(),
              barrier.stopLocation().get());
    }
    rowsByCheckpoint.put(barrier.checkpoint(), rows);
  }

  void completed(long checkpoint, boolean ended) {
    Map<Long, Long> covered = rowsByCheckpoint.headMap(checkpoint, true);
    long rows = covered.values().stream().mapToLong(Long::longValue).sum();
    covered.clear();
    boolean first = !checkpointed;
    checkpointed = true;
    work.submit(() -> record(checkpoint, rows, first, ended));
  }

  private void record(long checkpoint, long rows, boolean first, boolean ended) throws IOException {

    if (progress != null && rows > 0) {
      progress.committed(checkpoint, rows);
    }
    if (progress != null && ended) {
      progress.ended(checkpoint, subtask);
    }
    if (storage != null && isFirstSubtask()) {
      if (first) {
        storage
            .pipeline()
            .journal(identity.id())
            .recordCommit(storage.at(checkpoint), identity.generation(), 0);
        duties.prune(storage);
      }
      storage.requireNewest();
    }
  }

  private boolean isFirstSubtask() {
    return subtask.getIndexOfThisSubtask() == 0;
  }

  @Override
  public void close() throws InterruptedException {
    work.close();
  }
}
