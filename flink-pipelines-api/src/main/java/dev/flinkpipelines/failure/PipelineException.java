package dev.flinkpipelines.failure;

import java.util.List;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.SerializedThrowable;
import org.jspecify.annotations.Nullable;

/**
 * A problem that running again cannot cure: a wrong declaration, a row that a sink cannot take, or
 * a restore that would lose or repeat rows. Inside a job it fails the job without a restart.
 */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public final class PipelineException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final List<String> problems;

  public PipelineException(String problem) {
    this(problem, null);
  }

  public PipelineException(String problem, @Nullable Throwable cause) {
    super(problem, portable(cause));
    this.problems = List.of(problem);
  }

  private PipelineException(List<String> problems) {
    super(
        problems.size() == 1
            ? problems.getFirst()
            : problems.size() + " problems:\n  - " + String.join("\n  - ", problems));
    this.problems = List.copyOf(problems);
  }

  /** The JobManager sees that no restart can help only if it can deserialize this exception. */
  private static @Nullable Throwable portable(@Nullable Throwable cause) {
    return cause == null || InstantiationUtil.isSerializable(cause)
        ? cause
        : new SerializedThrowable(cause);
  }

  /** Throws one exception for all the problems, if there are any. */
  public static void throwIfAny(List<String> problems) {
    if (!problems.isEmpty()) {
      throw new PipelineException(problems);
    }
  }

  /** Returns each problem as a message of its own. */
  public List<String> problems() {
    return problems;
  }
}
