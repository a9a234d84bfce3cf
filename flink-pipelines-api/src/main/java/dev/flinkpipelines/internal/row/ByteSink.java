package dev.flinkpipelines.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpipelines.failure.PipelineException;
import java.io.OutputStream;
import java.util.Arrays;

/** A growing, reusable byte buffer. */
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

  /** Appends text as UTF-8. */
  public void write(String text) {
    write(text.getBytes(UTF_8));
  }
}
