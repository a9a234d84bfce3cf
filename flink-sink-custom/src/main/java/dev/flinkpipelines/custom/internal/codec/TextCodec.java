package dev.flinkpipelines.custom.internal.codec;
import org.jspecify.annotations.Nullable;
import java.io.IOException;
import org.apache.flink.core.memory.DataOutputSerializer;

import org.apache.flink.types.StringValue;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * Flink writes a string as its length plus one and then each character, all as varints, a call for
 * each byte. ASCII is the same bytes in one piece.
 */
final class TextCodec implements Codec {
  private static final int MORE = 0x80;
  private static final int MAX_CHAR_BYTES = 3;
  private static final int PIECE_CHARS = 512;

  private final byte[] piece = new byte[MAX_CHAR_BYTES * PIECE_CHARS + Long.BYTES];

  @Override
  public void write(@Nullable Object value, DataOutputSerializer out) throws IOException {
    if (!(value instanceof String text)) {
      StringValue.writeString((String) value, out);
      return;
    }
    int size = varint(text.length() + 1, 0);
    int from = 0;
    do {
      int to = Math.min(text.length(), from + PIECE_CHARS);
      out.write(piece, 0, characters(text, from, to, size));
      size = 0;
      from = to;
    } while (from < text.length());
  }

  private int characters(String text, int from, int to, int offset) {
    int all = 0;
    for (int i = from; i < to; i++) {
      char character = text.charAt(i);
      all |= character;
      piece[offset + i - from] = (byte) character;
    }
    if (all < MORE) {
      return offset + to - from;
    }
    int end = offset;
    for (int i = from; i < to; i++) {
      end = varint(text.charAt(i), end);
    }
    return end;
  }

  private int varint(int number, int offset) {
    int end = offset;
    int rest = number;
    for (; rest >= MORE; rest >>>= 7) {
      piece[end++] = (byte) (rest | MORE);
    }
    piece[end] = (byte) rest;
    return end + 1;
  }

  @Override
  public Object read(ArrayInput in) throws IOException {
    byte[] bytes = in.bytes;
    int start = in.getPosition();
    int length = -1;
    for (int shift = 0, last = MORE; (last & MORE) != 0; shift += 7) {
      last = bytes[start++];
      length += (last & ~-MORE) << shift;
    }
    int all = length < 0 ? -1 : 0;
    for (int i = start; i < start + length; i++) {
      all |= bytes[i];
    }
    if (all < 0) {
      return StringValue.readString(in);
    }
    in.skipBytes(start + length - in.getPosition());
    return new String(bytes, start, length, ISO_8859_1);
  }
}
