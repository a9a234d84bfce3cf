package dev.flinkpipelines.delta.internal.parquet;

import dev.flinkpipelines.internal.row.ByteSink;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.FutureTask;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.xerial.snappy.Snappy;

/**
 * Compresses pages from array to array, where Parquet's own codec copies each of them four times,
 * and lets idle cores share a large one.
 *
 * <p>Snappy's format is a length and then blocks of 64 KB that do not refer to each other. Slices
 * of whole blocks, put behind one length, are therefore the very bytes that a single call gives.
 */
final class SnappyPages implements CompressionCodecFactory.BytesInputCompressor {
  private static final int SLICE_BYTES = 2 * 64 * 1024;
  private static final int MAX_THREADS = Math.min(4, Runtime.getRuntime().availableProcessors());

  private final ByteSink plain = new ByteSink();
  private final ByteSink compressed = new ByteSink();

  /** Nothing waits for a helper to become free: the caller does what no helper has begun. */
  private static final ExecutorService HELPERS =
      new ThreadPoolExecutor(
          0,
          Math.max(1, Runtime.getRuntime().availableProcessors() - 1),
          2,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          new ExecutorThreadFactory("pipelines-compression"),
          new ThreadPoolExecutor.DiscardPolicy());

  /** Returns bytes that are valid until the next call. */
  @Override
  public BytesInput compress(BytesInput page) throws IOException {
    plain.clear();
    page.writeAllTo(plain);
    int count = Math.floorDiv(plain.size() - 1, SLICE_BYTES) + 1;
    int room = Snappy.maxCompressedLength(Math.min(plain.size(), SLICE_BYTES));
    compressed.clear();
    compressed.reserve(Math.multiplyExact(count, room));
    List<FutureTask<BytesInput>> slices =
        IntStream.range(0, count)
            .mapToObj(slice -> new FutureTask<>(() -> blocks(slice * SLICE_BYTES, slice * room)))
            .toList();
    Runnable unclaimed = () -> slices.forEach(FutureTask::run);
    for (int thread = 1; thread < Math.min(count, MAX_THREADS); thread++) {
      HELPERS.execute(unclaimed);
    }
    unclaimed.run();
    return join(slices);
  }

  private BytesInput blocks(int from, int to) throws IOException {
    int count = Math.min(SLICE_BYTES, plain.size() - from);
    int size = Snappy.compress(plain.array(), from, count, compressed.array(), to);
    int lengthBytes = (int) BytesInput.fromUnsignedVarInt(count).size();
    return BytesInput.from(compressed.array(), to + lengthBytes, size - lengthBytes);
  }

  private BytesInput join(List<FutureTask<BytesInput>> slices) throws IOException {
    List<BytesInput> parts = new ArrayList<>(List.of(BytesInput.fromUnsignedVarInt(plain.size())));
    try {
      for (FutureTask<BytesInput> slice : slices) {
        parts.add(slice.get());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } catch (ExecutionException e) {
      ExceptionUtils.rethrowIOException(e.getCause());
    }
    return BytesInput.concat(parts);
  }

  @Override
  public CompressionCodecName getCodecName() {
    return CompressionCodecName.SNAPPY;
  }

  @Override
  public void release() {}
}
