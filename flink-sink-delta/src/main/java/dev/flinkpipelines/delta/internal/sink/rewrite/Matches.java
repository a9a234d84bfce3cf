package dev.flinkpipelines.delta.internal.sink.rewrite;

import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.internal.row.ByteSink;
import dev.flinkpipelines.internal.runtime.Offload;
import dev.flinkpipelines.internal.runtime.Workers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * The rows of a file, deleted ones included, that have one of some keys.
 *
 * @param rows how many the file has in all
 */
record Matches(int rows, List<Match> found) {
  /** A row, with its sequence as {@link OrderedBytes} or empty if there is none. */
  @SuppressWarnings("ArrayRecordComponent")
  record Match(int row, KeyBytes key, byte[] sequence) {}

  /** Finds keys in files that have no index, by reading their key columns. */
  static final class Scanner {
    private static final int BITS_A_KEY = 16;
    private static final int THREADS = Math.min(4, Runtime.getRuntime().availableProcessors());

    private final StoredKey key;
    private final FileReader reader;
    private final Set<KeyBytes> wanted;

    /** A bit for each wanted hash. It fits the CPU's cache, and turns most rows away. */
    private final BitSet hashes;

    private final int mask;

    Scanner(StoredKey key, FileReader reader, Set<KeyBytes> wanted) {
      this.key = key;
      this.reader = reader;
      this.wanted = wanted;
      this.mask = Integer.highestOneBit(wanted.size() * BITS_A_KEY | 1) * 2 - 1;
      this.hashes = new BitSet(mask + 1);
      wanted.forEach(one -> hashes.set(one.hash() & mask));
    }

    /** Reads files on a few threads, and returns their matches by their ids. */
    Map<String, Matches> scan(List<TableFile> files) throws IOException {
      Map<String, Matches> found = new ConcurrentHashMap<>();
      Queue<TableFile> unread = new ConcurrentLinkedQueue<>(files);
      ThrowingRunnable<IOException> reading =
          () -> {
            for (TableFile file = unread.poll(); file != null; file = unread.poll()) {
              found.put(Lookups.idOf(file), scan(file));
            }
          };
      List<Offload> helpers =
          Stream.generate(() -> new Offload("key-scanner", Workers.READING))
              .limit(Math.clamp(files.size(), 1, THREADS) - 1)
              .toList();
      try {
        for (Offload helper : helpers) {
          helper.start(reading);
        }
        reading.run();
        for (Offload helper : helpers) {
          helper.await();
        }
      } finally {
        unread.clear();
        helpers.forEach(Offload::close);
      }
      return found;
    }

    private Matches scan(TableFile file) throws IOException {
      List<Match> found = new ArrayList<>();
      var bytes = new ByteSink();
      int rows =
          reader.read(
              file,
              (row, index) -> {
                key.writeKey(row, bytes);
                int hash = KeyBytes.hash(bytes.array(), bytes.size());
                if (hashes.get(hash & mask)) {
                  var candidate = new KeyBytes(bytes.toByteArray(), hash);
                  if (wanted.contains(candidate)) {
                    found.add(new Match(index, candidate, key.sequenceBytes(row)));
                  }
                }
              });
      return new Matches(rows, found);
    }
  }
}
