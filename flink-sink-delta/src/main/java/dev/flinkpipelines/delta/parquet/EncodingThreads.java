package dev.flinkpipelines.delta.parquet;

import dev.flinkpipelines.runtime.Offload;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.flink.util.function.ThrowingRunnable;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * The two threads that encode pages. A helper takes each batch. The caller's thread, rather than
 * wait for it with the next batch in hand, takes the columns that the helper has not begun.
 */
final class EncodingThreads implements AutoCloseable {
  private final CompressionCodecName codec;
  private final Offload helper = new Offload("parquet-encoder");
  private final Map<Thread, PageScratch> scratches = new ConcurrentHashMap<>();
  private final Queue<Runnable> unclaimed = new ConcurrentLinkedQueue<>();

  EncodingThreads(CompressionCodecName codec) {
    this.codec = codec;
  }

  /** Sees the helper's previous work to its end, and hands it this. */
  void start(ThrowingRunnable<IOException> work) throws IOException {
    runUnclaimed();
    helper.start(work);
  }

  void await() throws IOException {
    runUnclaimed();
    helper.await();
  }

  /** Lets the helper run independent pieces of its work on both threads. */
  void share(List<ThrowingConsumer<PageScratch, IOException>> pieces) throws IOException {
    List<FutureTask<Boolean>> tasks =
        pieces.stream()
            .map(
                piece ->
                    new FutureTask<>(
                        () -> {
                          piece.accept(scratch());
                          return true;
                        }))
            .toList();
    unclaimed.addAll(tasks);
    runUnclaimed();
    for (FutureTask<Boolean> task : tasks) {
      Offload.await(task);
    }
  }

  /** Returns a compressor that either thread may use. */
  BytesInputCompressor compressor() {
    return new BytesInputCompressor() {
      @Override
      public BytesInput compress(BytesInput bytes) throws IOException {
        return scratch().compressor().compress(bytes);
      }

      @Override
      public CompressionCodecName getCodecName() {
        return codec;
      }

      @Override
      public void release() {}
    };
  }

  private void runUnclaimed() {
    for (Runnable piece = unclaimed.poll(); piece != null; piece = unclaimed.poll()) {
      piece.run();
    }
  }

  private PageScratch scratch() {
    return scratches.computeIfAbsent(Thread.currentThread(), unused -> new PageScratch(codec));
  }

  @Override
  public void close() {
    helper.close();
    scratches.values().forEach(PageScratch::close);
  }
}
