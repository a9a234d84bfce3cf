package dev.flinkpipelines.internal.flink;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.apache.flink.streaming.runtime.tasks.mailbox.TaskMailbox;

/** The task that runs an operator. */
public final class RunningTask {
  private final StreamTask<?, ?> task;

  RunningTask(StreamTask<?, ?> task) {
    this.task = task;
  }

  public TaskInfo info() {
    return task.getEnvironment().getTaskInfo();
  }

  public ClassLoader classLoader() {
    return task.getUserCodeClassLoader();
  }

  public Configuration jobSettings() {
    return task.getJobConfiguration();
  }

  public boolean isInBatchMode() {
    return task.getEnvironment().getJobType() == JobType.BATCH;
  }

  /** Fails the task, from any thread. */
  public void fail(Throwable failure) {
    task.getEnvironment().failExternally(failure);
  }

  public boolean isCancelledOrFailing() {
    return task.isCanceled() || task.isFailing();
  }

  /** Returns the mailbox that also serves the task's checkpoints. */
  public MailboxExecutor checkpointMailbox() {
    return task.getMailboxExecutorFactory().createExecutor(TaskMailbox.MIN_PRIORITY);
  }
}
