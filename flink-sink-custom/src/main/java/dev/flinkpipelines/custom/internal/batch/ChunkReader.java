package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.custom.internal.codec.ArrayInput;
import dev.flinkpipelines.custom.internal.codec.Codec;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.storage.Folder;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/** Loads chunks and keeps the last one, since small batches take their turns within a chunk. */
final class ChunkReader<T> {
  private final Folder spills;
  private final ChunkHeader<T> current;
  private final ClassLoader classes;

  /**
   * Each cursor has a codec of its own, and this one keeps their compiled code alive between
   * chunks.
   */
  @SuppressWarnings("unused")
  private final Codec kept;

  private byte[] header;
  private TypeSerializer<T> serializer;

  /** Whether the loaded rows were written as they would be today. Flink alone reads others. */
  private boolean isCurrent = true;

  private @Nullable Chunk loaded;
  private byte[] content = new byte[0];

  /** The row last sought in the loaded chunk, and its offset. The next batch starts after it. */
  private int markedRow;

  private int markedOffset;

  /** Reads rows from one chunk. Each iterator has its own, so that several can be open at once. */
  record Cursor<T>(Codec codec, ArrayInput in) {
    @SuppressWarnings("unchecked") // The codec is that of a serializer of T.
    T next() throws IOException {
      return (T) codec.read(in);
    }
  }

  ChunkReader(Folder spills, ChunkHeader<T> current, ClassLoader classes) throws IOException {
    this.spills = spills;
    this.current = current;
    this.classes = classes;
    this.serializer = current.serializer();
    this.header = current.encode();
    this.kept = Codec.of(current.serializer().duplicate());
  }

  synchronized Cursor<T> open(Chunk chunk, int row) throws IOException {
    if (!chunk.equals(loaded)) {
      load(chunk);
    } else if (row < markedRow) {
      markedRow = 0;
      markedOffset = header.length;
    }
    var cursor =
        new Cursor<T>(
            isCurrent
                ? Codec.of(current.serializer().duplicate())
                : Codec.delegatingTo(serializer.duplicate()),
            new ArrayInput(content, markedOffset));
    for (int skipped = markedRow; skipped < row; skipped++) {
      cursor.next();
    }
    markedRow = row;
    markedOffset = cursor.in().getPosition();
    return cursor;
  }

  private void load(Chunk chunk) throws IOException {
    loaded = null;
    content = chunk.file().isEmpty() ? chunk.content() : read(chunk);
    if (Chunk.checksum(content, content.length) != chunk.checksum()) {
      throw lost(chunk, "damaged");
    }
    if (content.length < header.length
        || !Arrays.equals(content, 0, header.length, header, 0, header.length)) {
      var in = new DataInputDeserializer(content);
      serializer = current.serializerFor(in, classes);
      header = Arrays.copyOf(content, in.getPosition());
      isCurrent = Arrays.equals(header, current.encode());
    }
    loaded = chunk;
    markedRow = 0;
    markedOffset = header.length;
  }

  private byte[] read(Chunk chunk) throws IOException {
    try (InputStream in = spills.open(chunk.file())) {
      byte[] bytes = new byte[chunk.size()];
      in.readNBytes(bytes, 0, bytes.length);
      return bytes;
    } catch (FileNotFoundException e) {
      throw lost(chunk, "missing");
    }
  }

  private PipelineException lost(Chunk chunk, String how) {
    return new PipelineException(
        "%d pending rows are %s, in %s. Restore a newer snapshot, or drop the pending batches with dropPendingCommits() and read the sources again with fullRefresh(...)."
            .formatted(
                chunk.rows(),
                how,
                chunk.file().isEmpty() ? "the snapshot" : spills.file(chunk.file())));
  }
}
