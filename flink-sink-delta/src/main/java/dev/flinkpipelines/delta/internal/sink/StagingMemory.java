package dev.flinkpipelines.delta.internal.sink;

import dev.flinkpipelines.internal.runtime.MemoryShare;

/** The heap of the changes that a writer holds until a checkpoint, as part of the JVM's budget. */
final class StagingMemory implements AutoCloseable {
  private static final int REPORTING_STEP = 32 << 10;

  private final MemoryShare share;
  private long bytes;
  private long reportedBytes;

  StagingMemory(PreparedTable table) {
    this.share = new MemoryShare(table.limits().memoryBytes());
  }

  /** Counts more bytes or fewer, and returns whether the changes must now be written. */
  boolean add(long more) {
    bytes += more;
    if (bytes - reportedBytes <= Math.min(REPORTING_STEP, share.equalPart() / 4)) {
      return false;
    }
    report();
    // The other half is for the files that they are written to.
    return bytes > share.allowance() / 2;
  }

  void clear() {
    bytes = 0;
    report();
  }

  private void report() {
    share.hold(bytes);
    reportedBytes = bytes;
  }

  @Override
  public void close() {
    share.close();
  }
}
