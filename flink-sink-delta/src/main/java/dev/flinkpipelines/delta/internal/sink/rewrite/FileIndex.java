package dev.flinkpipelines.delta.internal.sink.rewrite;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.flinkpipelines.delta.internal.table.data.FileReader;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.internal.flink.KeyPartition;
import dev.flinkpipelines.internal.row.ByteSink;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Semaphore;

/**
 * A hash table of one data file's keys, as far as they are one writer's. It lies in a mapped file
 * that has no name, so it takes no heap and outlives no process. A data file never changes, so it
 * is never stale.
 */
final class FileIndex implements AutoCloseable {
  /** An entry is its row, the lengths of its key and its sequence, and then those two. */
  private static final int HEADER = Integer.BYTES + 2 * Character.BYTES;

  /** A slot is 0, or a part of a hash and then its entry's offset plus one. */
  private static final int OFFSET_BITS = 40;

  private static final long OFFSET_MASK = (1L << OFFSET_BITS) - 1;
  private static final int WRITE_BYTES = 1 << 20;

  /** Only a file that repeats a key this often comes near it. */
  private static final int MAX_PROBES = 10_000;

  /** Each takes two mappings, of which Linux gives a process 65,530 by default. */
  private static final Semaphore ROOM = new Semaphore(8000);

  /** This part of the disk is left to others, such as RocksDB. */
  private static final double SPARED = 0.1;

  private final Arena arena = Arena.ofShared();
  private MemorySegment entries = MemorySegment.NULL;
  private MemorySegment slots = MemorySegment.NULL;
  private byte[] lowest = {};
  private byte[] highest = {};
  private long keys;
  private int rows;

  private FileIndex() {}

  /**
   * Reads a file's keys into an index in a local folder.
   *
   * @throws IOException also if there is no room, or the keys are too long or repeat too often
   */
  static FileIndex build(
      TableFile file, FileReader reader, StoredKey key, KeyPartition ownKeys, Path folder)
      throws IOException {
    FileStore store = Files.getFileStore(folder);
    if (store.getUsableSpace() < store.getTotalSpace() * SPARED) {
      throw new IOException("The disk is nearly full");
    } else if (!ROOM.tryAcquire()) {
      throw new IOException("Too many files have an index");
    }
    var index = new FileIndex();
    try (FileChannel disk =
        FileChannel.open(
            folder.resolve("key-index-" + UUID.randomUUID()),
            CREATE_NEW,
            READ,
            WRITE,
            DELETE_ON_CLOSE)) {
      index.writeEntries(file, reader, key, ownKeys, disk);
      index.entries = disk.map(FileChannel.MapMode.READ_ONLY, 0, disk.size(), index.arena);
      index.writeSlots(disk);
      return index;
    } catch (IOException | RuntimeException e) {
      index.close();
      throw e;
    }
  }

  /** They go through the channel, since a full disk would crash a write to mapped memory. */
  private void writeEntries(
      TableFile file, FileReader reader, StoredKey key, KeyPartition ownKeys, FileChannel disk)
      throws IOException {
    var bytes = new ByteSink();
    var pending = new ByteSink();
    OutputStream out = Channels.newOutputStream(disk);
    rows =
        reader.read(
            file,
            (row, position) -> {
              if (ownKeys.count() > 1 && !ownKeys.gets(key.values(row))) {
                return;
              }
              key.writeKey(row, bytes);
              byte[] sequence = key.sequenceBytes(row);
              if (Math.max(bytes.size(), sequence.length) > Character.MAX_VALUE) {
                throw new IOException("A key is too long for an index");
              }
              int offset = pending.reserve(HEADER);
              ByteBuffer.wrap(pending.array(), offset, HEADER)
                  .order(ByteOrder.nativeOrder())
                  .putInt(position)
                  .putChar((char) bytes.size())
                  .putChar((char) sequence.length);
              pending.write(bytes.array(), 0, bytes.size());
              pending.write(sequence);
              widenRange(bytes);
              if (pending.size() >= WRITE_BYTES) {
                out.write(pending.array(), 0, pending.size());
                pending.clear();
              }
            });
    out.write(pending.array(), 0, pending.size());
  }

  private void widenRange(ByteSink key) {
    if (keys++ == 0
        || Arrays.compareUnsigned(key.array(), 0, key.size(), lowest, 0, lowest.length) < 0) {
      lowest = key.toByteArray();
    }
    if (Arrays.compareUnsigned(key.array(), 0, key.size(), highest, 0, highest.length) > 0) {
      highest = key.toByteArray();
    }
  }

  private void writeSlots(FileChannel disk) throws IOException {
    try (Arena scratch = Arena.ofConfined()) {
      slots = scratch.allocate(JAVA_LONG_UNALIGNED, keys * 3 / 2 + 1);
      byte[] key = new byte[Character.MAX_VALUE];
      for (long entry = 0;
          entry < entries.byteSize();
          entry += HEADER + keyLength(entry) + sequenceLength(entry)) {
        MemorySegment.copy(entries, JAVA_BYTE, entry + HEADER, key, 0, keyLength(entry));
        int hash = KeyBytes.hash(key, keyLength(entry));
        long slot = firstSlot(hash);
        for (int probes = 0;
            slots.getAtIndex(JAVA_LONG_UNALIGNED, slot) != 0;
            slot = nextSlot(slot)) {
          if (++probes > MAX_PROBES) {
            throw new IOException("A key repeats too often for an index");
          }
        }
        slots.setAtIndex(JAVA_LONG_UNALIGNED, slot, tag(hash) | (entry + 1));
      }
      for (long written = 0; written < slots.byteSize(); ) {
        written +=
            disk.write(
                slots
                    .asSlice(written, Math.min(WRITE_BYTES, slots.byteSize() - written))
                    .asByteBuffer());
      }
      slots = disk.map(FileChannel.MapMode.READ_ONLY, entries.byteSize(), slots.byteSize(), arena);
    }
  }

  /** Returns the rows that have one of some keys. */
  Matches find(Probes wanted) {
    List<Matches.Match> found = new ArrayList<>();
    wanted.forEachBetween(
        lowest,
        highest,
        (key, hash) -> {
          long value;
          for (long slot = firstSlot(hash);
              (value = slots.getAtIndex(JAVA_LONG_UNALIGNED, slot)) != 0;
              slot = nextSlot(slot)) {
            long entry = (value & OFFSET_MASK) - 1;
            if ((value & ~OFFSET_MASK) == tag(hash) && holds(entry, key.bytes())) {
              found.add(
                  new Matches.Match(
                      entries.get(JAVA_INT_UNALIGNED, entry),
                      key,
                      entries
                          .asSlice(entry + HEADER + keyLength(entry), sequenceLength(entry))
                          .toArray(JAVA_BYTE)));
            }
          }
        });
    return new Matches(rows, found);
  }

  private boolean holds(long entry, byte[] key) {
    return MemorySegment.mismatch(
            entries,
            entry + HEADER,
            entry + HEADER + keyLength(entry),
            MemorySegment.ofArray(key),
            0,
            key.length)
        < 0;
  }

  private static long tag(int hash) {
    return (long) hash << OFFSET_BITS;
  }

  private long firstSlot(int hash) {
    return (Integer.toUnsignedLong(hash) * (slots.byteSize() / Long.BYTES)) >>> Integer.SIZE;
  }

  private long nextSlot(long slot) {
    return slot + 1 == slots.byteSize() / Long.BYTES ? 0 : slot + 1;
  }

  private int keyLength(long entry) {
    return entries.get(JAVA_CHAR_UNALIGNED, entry + Integer.BYTES);
  }

  private int sequenceLength(long entry) {
    return entries.get(JAVA_CHAR_UNALIGNED, entry + Integer.BYTES + Character.BYTES);
  }

  @Override
  public void close() {
    arena.close();
    ROOM.release();
  }
}
