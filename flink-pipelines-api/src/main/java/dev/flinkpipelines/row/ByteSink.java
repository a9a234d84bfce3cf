package dev.flinkpipelines.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.failure.PipelineException;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySection;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.binary.BinaryStringData;

/** A growing, reusable byte buffer that takes Flink's strings without an intermediate copy. */
public final class ByteSink extends OutputStream {
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());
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

  byte[] toByteArray() {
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

  /** Returns the text as UTF-8, without caching that in the row, which may be borrowed. */
  public static byte[] utf8(StringData text) {
    var string = (BinaryStringData) text;
    return string.getBinarySection() == null
        ? string.getJavaObject().getBytes(UTF_8)
        : string.toBytes();
  }

  /** Appends a string field as UTF-8. From a binary row, that takes no object at all. */
  public void writeString(RowData row, int position) {
    if (!(row instanceof BinaryRowData binary) || binary.getSegments().length != 1) {
      write(row.getString(position));
      return;
    }
    // The field is an offset and a length or, if its top bit is set, a length and up to 7 bytes.
    long field = binary.getLong(position);
    if (field < 0 && ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN) {
      write(row.getString(position));
    } else if (field < 0) {
      int offset = reserve((int) (field >>> 56) & 0x7F);
      WORD.set(bytes, offset, field);
    } else {
      int offset = reserve((int) field);
      binary.getSegments()[0].get(
          binary.getOffset() + (int) (field >> 32), bytes, offset, (int) field);
    }
  }

  private void write(StringData text) {
    var string = (BinaryStringData) text;
    BinarySection utf8 = string.getBinarySection();
    if (utf8 == null) {
      write(utf8(text));
    } else {
      int count = utf8.getSizeInBytes();
      int offset = reserve(count);
      BinarySegmentUtils.copyToBytes(utf8.getSegments(), utf8.getOffset(), bytes, offset, count);
    }
  }
}
