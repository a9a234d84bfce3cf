package dev.flinkpipelines.internal.flink;

import java.io.Serializable;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.jspecify.annotations.Nullable;

/**
 * Hears on the JobManager of a job's start and end, however the job was submitted. Flink's own hook
 * for that must be on the cluster's class path, so this one rides on an operator's coordinator and
 * adds the hook from there.
 */
public interface JobObserver extends Serializable {
  /** How a job came to its end. */
  enum End {
    FINISHED,
    STOPPED,
    CANCELLED,
    FAILED
  }

  /** These are called on the JobManager's main thread, and must not throw. */
  void started();

  void ended(End end, @Nullable Throwable cause);

  /** Attaches this observer to a step whose operator has one input. */
  default void attachTo(Transformation<?> step) {
    ObserverCoordinator.attach((OneInputTransformation<?, ?>) step, this);
  }
}
