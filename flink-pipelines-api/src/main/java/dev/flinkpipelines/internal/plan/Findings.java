package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.model.FlowDefinition;
import java.io.NotSerializableException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.api.common.InvalidProgramException;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;

/** The problems that validation has found so far, and the checks that all its parts use. */
final class Findings {
  /** Names become parts of paths, uids, metrics and Kafka transaction ids. */
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}");

  private final StreamExecutionEnvironment env;
  private final List<Problem> problems = new ArrayList<>();

  Findings(StreamExecutionEnvironment env) {
    this.env = env;
  }

  void add(Problem problem) {
    problems.add(problem);
  }

  void report(String cause) {
    add(Problem.of(cause));
  }

  void report(FlowDefinition<?> flow, Problem problem) {
    problems.add(problem.in(flow.name(), flow.target()));
  }

  /** Runs a check, and hands on the problems that it throws. */
  static void collect(Consumer<Problem> report, Runnable check) {
    try {
      check.run();
    } catch (PipelineException e) {
      e.details().forEach(report);
    }
  }

  void checkNames(String what, Stream<String> names) {
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    names.forEach(name -> {
      if (!NAME.matcher(name).matches()) {
        report(
            "'%s' is not a valid name for a %s. Use up to 100 letters, digits, '_', '.' and '-', and start with none of the last two."
                .formatted(name, what));
      } else if (!seen.add(name)) {
        report(
            "More than one %s is named '%s'. Names must differ in more than letter case."
                .formatted(what, name));
      }
    });
  }

  void checkSerializable(String subject, Object code) {
    try {
      env.clean(code);
    } catch (InvalidProgramException e) {
      throw new PipelineException(
          subject
              + " holds an object that cannot travel to the cluster ("
              + ExceptionUtils.findThrowable(e, NotSerializableException.class)
                  .map(Throwable::getMessage)
                  .orElse(e.getMessage())
              + "). Create connections and clients in open(), and capture only serializable"
              + " values.");
    }
  }

  void throwIfAny() {
    if (!problems.isEmpty()) {
      throw new PipelineException(problems.stream().distinct().toList(), null);
    }
  }
}
