package dev.flinkpipelines.internal.flink;

import java.nio.file.Path;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;

/** The Flink settings in force for a task. */
public final class TaskSettings {
  private TaskSettings() {}

  /** Returns the TaskManager's settings, overlaid with the job's. */
  public static Configuration of(RuntimeContext task) {
    var settings = new Configuration();
    if (task instanceof StreamingRuntimeContext streaming) {
      settings.addAll(streaming.getTaskManagerRuntimeInfo().getConfiguration());
      settings.addAll(streaming.getJobConfiguration());
    }
    return settings;
  }

  /** Does the same where Flink gives no context, from the TaskManager's {@code config.yaml}. */
  public static Configuration of(Configuration job) {
    Configuration settings = GlobalConfiguration.loadConfiguration();
    settings.addAll(job);
    return settings;
  }

  /** Returns a subtask's choice among its TaskManager's temporary folders. */
  public static Path localFolder(RuntimeContext task) {
    String[] folders = ConfigurationUtils.parseTempDirectories(of(task));
    return Path.of(folders[task.getTaskInfo().getIndexOfThisSubtask() % folders.length]);
  }
}
