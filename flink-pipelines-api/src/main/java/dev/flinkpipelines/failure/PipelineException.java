package dev.flinkpipelines.failure;

import static java.util.stream.Collectors.joining;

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

  private final List<Problem> details;

  public PipelineException(String problem) {
    this(problem, null);
  }

  public PipelineException(String problem, @Nullable Throwable cause) {
    this(List.of(Problem.of(problem)), cause);
  }

  public PipelineException(Problem problem) {
    this(List.of(problem), null);
  }

  /** Reports one problem or more. */
  public PipelineException(List<Problem> problems, @Nullable Throwable cause) {
    super(
        problems.size() == 1
            ? problems.getFirst().toString()
            : problems.stream()
                .map(Problem::toString)
                .collect(joining("\n  - ", problems.size() + " problems:\n  - ", "")),
        portable(cause));
    this.details = List.copyOf(problems);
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
      throw new PipelineException(problems.stream().map(Problem::of).toList(), null);
    }
  }

  /** Returns each problem as a message of its own. */
  public List<String> problems() {
    return details.stream().map(Problem::toString).toList();
  }

  /** Returns the problems with what each concerns. */
  public List<Problem> details() {
    return details;
  }
}
