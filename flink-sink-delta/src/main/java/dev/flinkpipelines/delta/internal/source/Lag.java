package dev.flinkpipelines.delta.internal.source;

import java.util.Map;
import java.util.WeakHashMap;
import org.apache.flink.metrics.MetricGroup;

/** How much of a table has not been read to its end. */
final class Lag {
  /** Flink keeps the first gauge of a name, also when a failover replaces the enumerator. */
  private static final Map<MetricGroup, Lag> REGISTERED = new WeakHashMap<>();

  private volatile long versions;
  private volatile long bytes;

  private Lag() {}

  static synchronized Lag of(MetricGroup enumerator) {
    return REGISTERED.computeIfAbsent(
        enumerator.addGroup("lag"),
        group -> {
          var lag = new Lag();
          group.gauge("versions", () -> lag.versions);
          group.gauge("bytes", () -> lag.bytes);
          return lag;
        });
  }

  void set(long pendingVersions, long pendingBytes) {
    versions = pendingVersions;
    bytes = pendingBytes;
  }
}
