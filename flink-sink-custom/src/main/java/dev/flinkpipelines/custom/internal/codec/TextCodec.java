package dev.flinkpipelines.custom.internal.codec;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.types.StringValue;
import org.jspecify.annotations.Nullable;

/**
 * Flink writes a string as its length plus one and then each character, all as varints, a call for
 * each byte. ASCII is the same bytes in one piece, which the JDK copies with vector instructions.
 */
final class TextCodec implements Codec {
  private static final int MORE = 0x80;
  private static final int MAX_CHAR_BYTES = 3;
  private static final int PIECE_CHARS = 256;
  private static final char NOT_ASCII = 0xFFFD;

  private final CharsetEncoder ascii = US_ASCII.newEncoder();
  private final char[] characters = new char[PIECE_CHARS];
  private final CharBuffer pending = CharBuffer.wrap(characters);
  private final ByteBuffer piece = ByteBuffer.allocate(MAX_CHAR_BYTES * PIECE_CHARS + Long.BYTES);

  @Override
  public void write(@Nullable Object value, DataOutputSerializer out) throws IOException {
    String text = value == null ? "" : (String) value;
    varint(value == null ? 0 : text.length() + 1);
    int from = 0;
    do {
      int count = Math.min(text.length() - from, PIECE_CHARS);
      text.getChars(from, from + count, characters, 0);
      ascii.encode(pending.clear().limit(count), piece, false);
      for (int i = pending.position(); i < count; i++) {
        varint(characters[i]);
      }
      out.write(piece.array(), 0, piece.position());
      piece.clear();
      from += count;
    } while (from < text.length());
  }

  private void varint(int number) {
    int rest = number;
    for (; rest >= MORE; rest >>>= 7) {
      piece.put((byte) (rest | MORE));
    }
    piece.put((byte) rest);
  }

  @Override
  public Object read(ArrayInput in) throws IOException {
    int start = in.getPosition();
    int length = -1;
    for (int shift = 0, last = MORE; (last & MORE) != 0; shift += 7) {
      last = in.bytes[start++];
      length += (last & (MORE - 1)) << shift;
    }
    String text = length < 0 ? null : new String(in.bytes, start, length, US_ASCII);
    if (text == null || text.indexOf(NOT_ASCII) >= 0) {
      return StringValue.readString(in);
    }
    in.skipBytes(start + length - in.getPosition());
    return text;
  }
}
