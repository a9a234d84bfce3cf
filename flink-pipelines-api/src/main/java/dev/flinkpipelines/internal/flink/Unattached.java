package dev.flinkpipelines.internal.flink;

import dev.flinkpipelines.failure.PipelineException;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;

/**
 * Stands in an environment from a pipeline's first flow until the flows are attached. Without it,
 * {@code env.execute()} would run whatever else the environment holds, and succeed.
 */
public final class Unattached extends Transformation<Void> {
  public Unattached(String pipeline) {
    super(pipeline, Types.VOID, 1);
  }

  /** This is the first thing that Flink asks of a transformation when it builds a job. */
  @Override
  public TypeInformation<Void> getOutputType() {
    throw new PipelineException(
        "The flows of pipeline '%s' are not part of this job. Call pipeline.run() in place of env.execute()."
            .formatted(getName()));
  }

  @Override
  public List<Transformation<?>> getInputs() {
    return List.of();
  }

  @Override
  protected List<Transformation<?>> getTransitivePredecessorsInternal() {
    return List.of(this);
  }
}
