package dev.flinkpipelines.runtime;

import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.Configuration;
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
}
