package dev.flinkpipelines.internal.row;

import org.apache.flink.table.data.TimestampData;

/** Timestamps as the targets hold them. */
public final class Timestamps {
  private Timestamps() {}

  /** Returns the microseconds since the epoch, of a value that is known to be in their range. */
  public static long micros(TimestampData time) {
    return time.getMillisecond() * 1000 + time.getNanoOfMillisecond() / 1000;
  }
}
