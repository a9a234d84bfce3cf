package dev.flinkpipelines.delta.internal.source;

import java.time.Duration;
import org.apache.flink.api.connector.source.ReaderOutput;

/**
 * Keeps a reader's watermark still while it reads a version, whose files come in no order of event
 * time. Flink takes the lowest watermark of a reader's outputs, so an output that gets no rows
 * holds it.
 */
final class WatermarkHold {
  private static final String ID = "hold";

  /** A strategy with idleness would soon drop an output that gets no rows, unless it is new. */
  private static final long RENEWAL_NANOS = Duration.ofMillis(50).toNanos();

  private static final long NONE = -1;

  private long version = NONE;
  private long renewedNanos;

  /** Call it before each batch of rows. */
  void keep(long reading, ReaderOutput<?> output) {
    if (version != reading) {
      release(output);
    } else if (System.nanoTime() - renewedNanos < RENEWAL_NANOS) {
      return;
    } else {
      output.releaseOutputForSplit(ID);
    }
    version = reading;
    renewedNanos = System.nanoTime();
    var _ = output.createOutputForSplit(ID);
  }

  /** Lets the watermark catch up with the rows so far. */
  void release(ReaderOutput<?> output) {
    if (version != NONE) {
      version = NONE;
      output.releaseOutputForSplit(ID);
      // This makes Flink look at the watermarks now, before the next hold begins.
      output.createOutputForSplit(Split.ID).markActive();
    }
  }
}
