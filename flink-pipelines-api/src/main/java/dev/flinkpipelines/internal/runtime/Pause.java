package dev.flinkpipelines.internal.runtime;

import dev.flinkpipelines.internal.flink.TaskSettings;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;

/**
 * Bounds how long a flow that is paused keeps its task from the next barrier. The pause ends once a
 * checkpoint is due, so that only the rows ahead of its barrier get in. The job's other flows then
 * go on committing, and a stop gets through.
 */
public final class Pause {
  private static final Duration MARGIN = Duration.ofSeconds(1);

  /** A minimum pause counts from the end of a checkpoint, and this is allowed for its length. */
  private static final Duration CHECKPOINT_LENGTH = Duration.ofSeconds(10);

  private final Duration longest;
  private long barrierNanos = System.nanoTime();

  public Pause(RuntimeContext task) {
    Configuration settings = TaskSettings.of(task);
    Duration interval =
        settings.getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL).orElse(Duration.ZERO);
    Duration between = settings.get(CheckpointingOptions.MIN_PAUSE_BETWEEN_CHECKPOINTS);
    longest =
        Collections.max(List.of(interval, between))
            .plus(Collections.min(List.of(between, CHECKPOINT_LENGTH)))
            .plus(MARGIN);
  }

  public void barrierPassed() {
    barrierNanos = System.nanoTime();
  }

  /** Returns whether the task may go on waiting. */
  public boolean mayKeepWaiting() {
    return Duration.ofNanos(System.nanoTime() - barrierNanos).compareTo(longest) < 0;
  }
}
