package dev.flinkpipelines.internal.commit;

import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

/** The counters that Flink's own sinks have, for a writer that is a plain operator. */
public record SendMetrics(Counter records, Counter bytes, Counter errors) {
  public static SendMetrics in(MetricGroup group) {
    return new SendMetrics(
        group.counter("numRecordsSend"),
        group.counter("numBytesSend"),
        group.counter("numRecordsSendErrors"));
  }
}
