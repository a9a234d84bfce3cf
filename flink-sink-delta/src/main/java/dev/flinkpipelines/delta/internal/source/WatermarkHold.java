package dev.flinkpipelines.delta.internal.source;

import java.time.Duration;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;

/**
 * Keeps a reader's watermark still while it reads a version, whose files come in no order of event
 * time. Flink takes the lowest watermark of a reader's outputs, so an output that gets no rows
 * holds it.
 */
final class WatermarkHold {
  /** A strategy with idleness would soon drop an output that gets no rows, unless it is new. */
  static final Duration RENEWAL = Duration.ofMillis(50);

  private static final String ID = "hold";
  private static final long NONE = -1;

  private long version = NONE;
  private long renewedNanos;
  private boolean hasBegun;
  private boolean hasRows;

  /** Call it before each split. */
  void begin(long reading, ReaderOutput<?> output) {
    if (version != reading) {
      release(output);
      if (!hasBegun) {
        hasBegun = true;
        // A reader that went idle while it waited for its first split wakes only by a watermark.
        output.createOutputForSplit(Split.ID).emitWatermark(new Watermark(Long.MIN_VALUE + 1));
      }
      version = reading;
      create(output);
    }
  }

  /** Call it often while {@link #isOn}. */
  void renew(ReaderOutput<?> output) {
    if (isOn() && System.nanoTime() - renewedNanos >= RENEWAL.toNanos()) {
      output.releaseOutputForSplit(ID);
      create(output);
    }
  }

  private void create(ReaderOutput<?> output) {
    renewedNanos = System.nanoTime();
    var _ = output.createOutputForSplit(ID);
  }

  boolean isOn() {
    return version != NONE;
  }

  void rowsFollow() {
    hasRows = true;
  }

  /** Lets the watermark catch up with the rows so far. */
  void release(ReaderOutput<?> output) {
    if (isOn()) {
      version = NONE;
      output.releaseOutputForSplit(ID);
    }
    if (hasRows) {
      hasRows = false;
      // This makes Flink look at the watermarks now, before the next hold begins.
      output.createOutputForSplit(Split.ID).markActive();
    }
  }
}
