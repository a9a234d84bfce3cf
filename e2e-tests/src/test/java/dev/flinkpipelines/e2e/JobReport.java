package dev.flinkpipelines.e2e;

import java.util.Arrays;
import org.apache.flink.runtime.executiongraph.ArchivedExecutionGraph;
import org.apache.flink.runtime.executiongraph.ArchivedExecutionVertex;

/** Says what a job was doing when its test failed: a wait that ran out does not. */
final class JobReport {
  private JobReport() {}

  static String of(ArchivedExecutionGraph job) {
    var report = new StringBuilder("The job was " + job.getState() + ".\n");
    if (job.getFailureInfo() != null) {
      report.append(job.getFailureInfo().getExceptionAsString());
    }
    for (ArchivedExecutionVertex task : job.getAllExecutionVertices()) {
      report.append(
          "%s is %s in attempt %d.%n"
              .formatted(
                  task.getTaskNameWithSubtaskIndex(),
                  task.getExecutionState(),
                  task.getCurrentExecutionAttempt().getAttemptNumber()));
    }
    Thread.getAllStackTraces()
        .forEach((thread, frames) -> {
          if (thread.getName().matches(".*\\(\\d+/\\d+\\)#\\d+")) {
            report.append(thread.getName()).append('\n');
            Arrays.stream(frames)
                .limit(25)
                .forEach(frame -> report.append("\tat ").append(frame).append('\n'));
          }
        });
    return report.toString();
  }
}
