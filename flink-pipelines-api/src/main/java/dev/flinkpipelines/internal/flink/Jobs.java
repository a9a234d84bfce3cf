package dev.flinkpipelines.internal.flink;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;
import org.apache.flink.runtime.scheduler.stopwithsavepoint.StopWithSavepointStoppingException;

/** What a client can learn of how Flink runs a job. */
public final class Jobs {
  private Jobs() {}

  public static boolean areHighlyAvailable(ReadableConfig settings) {
    return HighAvailabilityMode.isHighAvailabilityModeActivated(
        Configuration.fromMap(settings.toMap()));
  }

  /** Returns whether the program runs inside a JobManager whose successor would run it again. */
  public static boolean mayRunMainAgain(ReadableConfig settings) {
    return areHighlyAvailable(settings)
        && "embedded".equals(settings.get(DeploymentOptions.TARGET));
  }

  /** Returns whether a task failed after the savepoint of a stop had been taken. */
  public static boolean isFailedStop(Throwable failure) {
    return failure instanceof StopWithSavepointStoppingException;
  }
}
