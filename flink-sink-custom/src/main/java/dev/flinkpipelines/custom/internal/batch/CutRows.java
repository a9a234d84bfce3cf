package dev.flinkpipelines.custom.internal.batch;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** A cut's rows as one sequence, read a chunk at a time. */
final class CutRows<T> {
  private final List<Chunk> chunks;
  private final ChunkReader<T> reader;

  /** The position of each chunk's first row, and then the number of all rows. */
  private final long[] starts;

  CutRows(List<Chunk> chunks, ChunkReader<T> reader) {
    this.chunks = chunks;
    this.reader = reader;
    this.starts = new long[chunks.size() + 1];
    for (int i = 0; i < chunks.size(); i++) {
      starts[i + 1] = starts[i] + chunks.get(i).rows();
    }
  }

  long size() {
    return starts[chunks.size()];
  }

  Iterable<T> range(long from, long count) {
    return () ->
        new Iterator<>() {
          private long position = from;
          private long chunkEnd = from;
          private ChunkReader.@Nullable Cursor<T> cursor;

          @Override
          public boolean hasNext() {
            return position < from + count;
          }

          @Override
          public T next() {
            if (!hasNext()) {
              throw new NoSuchElementException();
            }
            try {
              if (cursor == null || position == chunkEnd) {
                int found = Arrays.binarySearch(starts, position);
                int chunk = found >= 0 ? found : -found - 2;
                cursor = reader.open(chunks.get(chunk), (int) (position - starts[chunk]));
                chunkEnd = starts[chunk + 1];
              }
              position++;
              return cursor.next();
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          }
        };
  }
}
