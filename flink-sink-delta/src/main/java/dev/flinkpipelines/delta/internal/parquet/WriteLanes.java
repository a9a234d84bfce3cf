package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.runtime.Offload;
import dev.flinkpipelines.internal.runtime.Workers;
import java.io.IOException;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Writes row groups and closes files on a few threads, so that encoding does not wait for storage,
 * nor one small file for another. Work in one lane is done in order. One thread at a time uses it.
 */
final class WriteLanes implements AutoCloseable {
  private static final int LANES = 8;

  private final List<Offload> lanes =
      Stream.generate(() -> new Offload("parquet-writer", Workers.STORAGE)).limit(LANES).toList();
  private final LongSupplier smallBytes;

  /** Prepares lanes that hold at most one piece of more than {@code smallBytes} between them. */
  WriteLanes(LongSupplier smallBytes) {
    this.smallBytes = smallBytes;
  }

  /** Starts work that holds some bytes, after the earlier work on the file of that number. */
  void start(long file, long bytes, ThrowingRunnable<IOException> work) throws IOException {
    if (bytes > smallBytes.getAsLong()) {
      await();
    }
    lanes.get((int) (file % LANES)).start(work);
  }

  void await() throws IOException {
    for (Offload lane : lanes) {
      lane.await();
    }
  }

  @Override
  public void close() {
    lanes.forEach(Offload::close);
  }
}
