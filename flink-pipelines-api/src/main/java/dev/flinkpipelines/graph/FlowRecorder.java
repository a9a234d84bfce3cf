package dev.flinkpipelines.graph;

import dev.flinkpipelines.runtime.BackgroundWork;
import dev.flinkpipelines.runtime.Workers;
import dev.flinkpipelines.spi.CommitProgress;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.FlowIdentity;
import dev.flinkpipelines.storage.RunStorage;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.core.fs.Path;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.CheckpointStorageLocationReference;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a pipeline's storage up to date from inside one subtask of a flow. */
final class FlowRecorder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FlowRecorder.class);

  /**
   * What this flow does on behalf of the run.
   *
   * @param prunes whether it deletes old runs, which one flow does for all
   * @param removed the flows whose storage goes with the old runs
   * @param refreshId the refresh request that this run applies to it
   */
  record Duties(boolean prunes, Set<String> removed, @Nullable String refreshId)
      implements Serializable {}

  private record Barrier(long checkpoint, long rows, boolean ended) {}

  private final FlowIdentity identity;
  private final @Nullable RunStorage storage;
  private final Duties duties;
  private final TaskInfo subtask;
  private final @Nullable CommitProgress progress;
  private final BackgroundWork work;
  private final Deque<Barrier> barriers = new ArrayDeque<>();
  private boolean checkpointed;
  private boolean endRecorded;

  FlowRecorder(FlowContext<?> flow, Duties duties, StreamTask<?, ?> task, MetricGroup metrics)
      throws IOException {
    this.identity = flow.identity();
    this.storage = identity.storage();
    this.duties = duties;
    this.subtask = task.getEnvironment().getTaskInfo();
    this.progress = flow.format().reportsCommits() ? null : new CommitProgress(flow, metrics);
    this.work = new BackgroundWork("record-" + flow.flow(), Workers.STORAGE, task, flow::blame);
    if (storage != null && isFirstSubtask()) {
      storage.claim();
      if (duties.refreshId() != null) {
        storage.pipeline().recordRefresh(duties.refreshId(), identity.id(), identity.generation());
      }
    }
  }

  /** A job that keeps its checkpoints on the JobManager tells its tasks no location. */
  void stopping(long checkpoint, CheckpointStorageLocationReference location) throws IOException {
    if (storage != null && !location.isDefaultReference()) {
      Path savepoint = AbstractFsCheckpointStorageAccess.decodePathFromReference(location);
      storage
          .pipeline()
          .recordStop(
              storage.at(checkpoint),
              identity.id() + "_" + subtask.getIndexOfThisSubtask(),
              savepoint);
    }
  }

  void barrier(long checkpoint, long rows, boolean ended) {
    barriers.add(new Barrier(checkpoint, rows, ended));
  }

  void completed(long checkpoint) {
    List<Barrier> covered = new ArrayList<>();
    while (!barriers.isEmpty() && barriers.element().checkpoint() <= checkpoint) {
      covered.add(barriers.remove());
    }
    long rows = covered.stream().mapToLong(Barrier::rows).sum();
    boolean ended = !endRecorded && !covered.isEmpty() && covered.getLast().ended();
    boolean first = !checkpointed;
    endRecorded |= ended;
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
        prune(storage);
      }
      storage.requireNewest();
    }
  }

  private void prune(RunStorage storage) {
    try {
      if (duties.prunes()) {
        storage.pipeline().pruneBefore(storage.run());
        for (String flow : storage.pipeline().flows()) {
          if (duties.removed().contains(flow)) {
            storage.pipeline().deleteFlow(flow);
          }
        }
      }
    } catch (IOException e) {
      LOG.warn(
          "Could not delete old runs from {}; the next run tries again.", storage.pipeline(), e);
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
