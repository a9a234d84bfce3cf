package dev.flinkpipelines.internal.events;

import static java.util.stream.Collectors.joining;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Jobs;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.util.FlinkException;
import org.apache.flink.util.SerializedThrowable;

/**
 * Explains why a job failed. Flink does not say in which step, so that is told from the stack
 * trace.
 *
 * @param steps by the name of their code, the user's steps that run it
 */
public record JobFailures(Map<String, List<Suspect>> steps) implements Serializable {
  /**
   * One of the user's steps.
   *
   * @param owner the words for its flow or view
   */
  public record Suspect(String owner, String step) implements Serializable {
    String words() {
      return owner + ", at its step '" + step + "'";
    }
  }

  private static final int MAX_CAUSE_LENGTH = 4000;

  /**
   * Digs the pipeline's own error out of Flink's wrappers, or names the flow of a user's step that
   * failed.
   */
  public Exception clearest(Exception failure) {
    return explain(failure).orElse(failure);
  }

  /** Returns the same as one line. */
  String cause(Throwable failure) {
    String cause = explain(failure).map(Exception::getMessage).orElseGet(() -> words(failure));
    return cause.length() > MAX_CAUSE_LENGTH ? cause.substring(0, MAX_CAUSE_LENGTH) + "..." : cause;
  }

  private Optional<Exception> explain(Throwable failure) {
    for (Throwable cause : causes(failure)) {
      if (cause instanceof PipelineException own) {
        return Optional.of(own);
      } else if (Jobs.isFailedStop(cause)) {
        // Flink logs what the task threw, and leaves it out of the job's result.
        return Optional.of(
            new PipelineException(
                "The job took its savepoint, but a flow could not deliver its pending rows. The"
                    + " savepoint holds them, and the next run delivers them. The job's log names"
                    + " the flow and the cause.",
                failure));
      }
    }
    List<Suspect> suspects = suspects(failure);
    return suspects.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new FlinkException(
                "The job failed in "
                    + suspects.stream().map(Suspect::words).collect(joining(" or "))
                    + ": "
                    + words(failure),
                failure));
  }

  /**
   * Where several steps share the innermost code, those before them in the chain may tell which it
   * was.
   */
  private List<Suspect> suspects(Throwable failure) {
    List<Suspect> suspects = List.of();
    for (Throwable cause : causes(failure).reversed()) {
      StackTraceElement[] frames = cause.getStackTrace();
      for (int i = 0; i + 1 < frames.length; i++) {
        if (!frames[i + 1].getClassName().startsWith("org.apache.flink.")) {
          continue;
        } else if (suspects.isEmpty() && isSink(frames[i])) {
          return List.of();
        }
        List<Suspect> running =
            steps.getOrDefault(
                frames[i].getClassName() + "#" + frames[i].getMethodName(),
                steps.getOrDefault(frames[i].getClassName(), List.of()));
        List<Suspect> alike =
            suspects.stream()
                .filter(
                    step -> running.stream().anyMatch(other -> other.owner().equals(step.owner())))
                .toList();
        suspects = suspects.isEmpty() ? running : alike.isEmpty() ? suspects : alike;
      }
    }
    return suspects;
  }

  /** A sink names its flow itself, and the steps that are chained before it are not at fault. */
  private static boolean isSink(StackTraceElement frame) {
    return frame.getClassName().matches("dev\\.flinkpipelines\\.(\\w+\\.)?internal\\..*");
  }

  private static String words(Throwable failure) {
    List<Throwable> causes = causes(failure);
    List<String> said = new ArrayList<>();
    for (Throwable cause : causes) {
      String text =
          String.valueOf(
              cause instanceof SerializedThrowable ? cause.getMessage() : cause.toString());
      boolean isWrapper =
          text.matches(
              "(?s)(org\\.apache\\.flink\\.(streaming\\.)?(runtime|client)|java\\.util\\.concurrent)\\..*");
      if ((!isWrapper || cause.getCause() == null)
          && said.stream().noneMatch(earlier -> earlier.contains(text))) {
        said.add(text);
      }
    }
    return String.join(", caused by ", said);
  }

  private static List<Throwable> causes(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .limit(100)
        .map(cause -> SerializedThrowable.get(cause, JobFailures.class.getClassLoader()))
        .toList();
  }
}
