package dev.flinkpipelines.e2e;

import java.util.regex.Pattern;
import org.apache.flink.api.common.JobID;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.testutils.InMemoryReporter;

/** Reads the metrics of jobs on the {@link Rig}'s cluster. */
final class Metrics {
  static final InMemoryReporter REPORTER = InMemoryReporter.create();

  private Metrics() {}

  /** Returns the sum of a counter or gauge over the operators whose names contain a text. */
  static long sum(JobID job, String operator, String name) {
    long sum = 0;
    for (MetricGroup group : REPORTER.findOperatorMetricGroups(job, Pattern.quote(operator))) {
      Metric metric = REPORTER.getMetricsByGroup(group).get(name);
      sum +=
          metric instanceof Counter counter
              ? counter.getCount()
              : metric instanceof Gauge<?> gauge ? ((Number) gauge.getValue()).longValue() : 0;
    }
    return sum;
  }

  /** Returns a gauge of a source's enumerator, or -1 if there is none yet. */
  static long ofCoordinator(JobID job, String name) {
    return REPORTER.findMetrics(job, "enumerator." + name).values().stream()
        .mapToLong(gauge -> ((Number) ((Gauge<?>) gauge).getValue()).longValue())
        .findAny()
        .orElse(-1);
  }
}
