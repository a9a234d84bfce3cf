package dev.flinkpipelines.internal.runtime;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.RunningTask;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The settings under which a job would report success with rows missing or repeated. */
public final class CheckpointRules {
  private static final Duration DEFAULT_INTERVAL = Duration.ofSeconds(10);

  private CheckpointRules() {}

  /** Returns the settings that break a guarantee. Leaving checkpointing unset is not among them. */
  public static List<String> problems(ReadableConfig settings) {
    List<String> problems = new ArrayList<>();
    if (settings.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH) {
      problems.add(batchMode());
    }
    if (settings.get(CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE)
        == org.apache.flink.core.execution.CheckpointingMode.AT_LEAST_ONCE) {
      problems.add(
          set(
              CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE,
              "EXACTLY_ONCE",
              "at-least-once checkpoints would commit rows twice"));
    }
    if (!settings.get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH)) {
      problems.add(
          set(
              CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH,
              "true",
              "the last rows of a bounded source would never be committed"));
    }
    if (settings
        .getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL)
        .filter(interval -> !isPeriodic(interval))
        .isPresent()) {
      problems.add(checkpointingOff());
    }
    return problems;
  }

  /** Turns checkpointing on, unless the user has. */
  public static void enableByDefault(StreamExecutionEnvironment env) {
    if (env.getConfiguration().getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL).isEmpty()) {
      // The environment that the planner gives to a connector refuses enableCheckpointing.
      env.getCheckpointConfig().setCheckpointInterval(DEFAULT_INTERVAL.toMillis());
      // Checkpoints that outlast the interval would otherwise leave no time for rows.
      if (env.getConfiguration()
          .getOptional(CheckpointingOptions.MIN_PAUSE_BETWEEN_CHECKPOINTS)
          .isEmpty()) {
        env.getCheckpointConfig().setMinPauseBetweenCheckpoints(DEFAULT_INTERVAL.toMillis() / 2);
      }
    }
  }

  /** Checks the running job, whose settings may have changed after the pipeline was compiled. */
  public static void enforce(RunningTask task) {
    Configuration settings = task.jobSettings();
    if (task.isInBatchMode()) {
      throw new PipelineException(batchMode());
    } else if (!settings.contains(CheckpointingOptions.CHECKPOINTING_INTERVAL)) {
      throw new PipelineException(checkpointingOff());
    }
    PipelineException.throwIfAny(problems(settings));
  }

  private static boolean isPeriodic(Duration interval) {
    return interval.toMillis() > 0 && interval.toMillis() < Long.MAX_VALUE;
  }

  private static String batchMode() {
    return set(
        ExecutionOptions.RUNTIME_MODE,
        "STREAMING",
        "BATCH mode takes no checkpoints, and sinks commit at checkpoints; a bounded source works"
            + " in streaming mode");
  }

  private static String checkpointingOff() {
    return set(
        CheckpointingOptions.CHECKPOINTING_INTERVAL,
        "a duration such as 10s",
        "checkpointing is off, and sinks commit at checkpoints");
  }

  private static String set(ConfigOption<?> option, String value, String reason) {
    return "Set '" + option.key() + "' to " + value + ": " + reason + ".";
  }
}
