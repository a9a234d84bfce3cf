package dev.flinkpipelines.internal.row;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.HeapRows;
import dev.flinkpipelines.internal.flink.Strings;
import java.io.OutputStream;
import java.util.Arrays;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;

/** A growing, reusable byte buffer that takes Flink's strings without an intermediate copy. */
public final class ByteSink extends OutputStream {

  private static final int MAX_SIZE = Integer.MAX_VALUE - 16;

  /** Spare bytes after the content, so that readers may load a whole word at any offset in it. */
  private static final int SLACK = Long.BYTES;

  private byte[] bytes = new byte[SLACK];
  private int size;

  /** Returns the backing array, which is valid until the next write. */
  public byte[] array() {
    return bytes;
  }

  public int size() {
    return size;
  }

  public void clear() {
    size = 0;
  }

  /** Drops the bytes from an offset on. */
  void truncate(int offset) {
    size = offset;
  }

  public byte[] toByteArray() {
    return Arrays.copyOf(bytes, size);
  }

  /** Adds bytes for the caller to fill and returns the offset of the first. */
  public int reserve(int count) {
    int offset = size;
    if (count > bytes.length - SLACK - offset) {
      grow((long) offset + count);
    }
    size = offset + count;
    return offset;
  }

  private void grow(long needed) {
    if (needed > MAX_SIZE) {
      throw new PipelineException("a value of 2 GB or more cannot be written.");
    }
    bytes =
        Arrays.copyOf(bytes, (int) Math.min(MAX_SIZE, Math.max(needed, 2L * bytes.length)) + SLACK);
  }

  @Override
  public void write(int value) {
    int offset = reserve(1);
    bytes[offset] = (byte) value;
  }

  @Override
  public void write(byte[] source) {
    write(source, 0, source.length);
  }

  @Override
  public void write(byte[] source, int from, int count) {
    int offset = reserve(count);
    System.arraycopy(source, from, bytes, offset, count);
  }

  /** Appends a string field as UTF-8. From a binary row, that takes no object at all. */
  public void writeString(RowData row, int position) {
    byte[] array = HeapRows.arrayOf(row);
    if (array == null) {
      write(row.getString(position));
      return;
    }
    int start = HeapRows.startOf(row);
    int wordOffset = HeapRows.wordOffset(row.getArity(), position);
    long word = HeapRows.word(array, start, wordOffset);
    write(array, start + HeapRows.stringOffset(word, wordOffset), HeapRows.stringLength(word));
  }

  private void write(StringData text) {
    int count = Strings.encodedSize(text);
    if (count < 0) {
      write(Strings.utf8(text));
    } else {
      int offset = reserve(count);
      Strings.copy(text, bytes, offset);
    }
  }
}
