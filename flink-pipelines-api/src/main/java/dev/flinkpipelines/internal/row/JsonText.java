package dev.flinkpipelines.internal.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import org.apache.flink.table.data.DecimalData;

/**
 * Spells JSON's single values into a buffer. Jackson spells numbers and escapes text; going through
 * its generator for every value would take twice as long.
 */
final class JsonText {
  private static final JsonFactory JSON =
      new JsonFactoryBuilder().rootValueSeparator((String) null).build();
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long EACH_BYTE = 0x0101010101010101L;
  private static final int MAX_LONG_LENGTH = 20;

  private final ByteSink out;
  private final JsonGenerator escaper;

  JsonText(ByteSink out) throws IOException {
    this.out = out;
    this.escaper = JSON.createGenerator(out);
  }

  void number(long number) {
    int offset = out.reserve(MAX_LONG_LENGTH);
    out.truncate(NumberOutput.outputLong(number, out.array(), offset));
  }

  void number(float number) {
    floating(NumberOutput.toString(number, true), Float.isFinite(number));
  }

  void number(double number) {
    floating(NumberOutput.toString(number, true), Double.isFinite(number));
  }

  private void floating(String number, boolean isFinite) {
    out.write((isFinite ? number : '"' + number + '"').getBytes(UTF_8));
  }

  void number(DecimalData number) {
    int scale = number.scale();
    if (number.isCompact() && scale > 0) {
      int start = out.size();
      long unscaled = number.toUnscaledLong();
      number(unscaled);
      int point = out.size() - scale;
      if (point > start + (unscaled < 0 ? 1 : 0)) {
        out.reserve(1);
        System.arraycopy(out.array(), point, out.array(), point + 1, scale);
        out.array()[point] = '.';
        return;
      }
      out.truncate(start);
    }
    out.write(number.toBigDecimal().toPlainString().getBytes(UTF_8));
  }

  /**
   * Ends a list whose every item began with a comma. The first comma becomes the opening bracket.
   */
  void enclose(int start, char opening, char closing) {
    if (out.size() == start) {
      out.write(opening);
    }
    out.array()[start] = (byte) opening;
    out.write(closing);
  }

  void binary(byte[] bytes) {
    out.write('"');
    out.write(Base64.getEncoder().encode(bytes));
    out.write('"');
  }

  void string(String text) {
    out.write('"');
    int start = out.size();
    out.write(text);
    endString(start);
  }

  void string(byte[] utf8, int from, int count) {
    out.write('"');
    int start = out.size();
    out.write(utf8, from, count);
    endString(start);
  }

  private void endString(int start) {
    if (!needsEscapes(out.array(), start, out.size())) {
      out.write('"');
      return;
    }
    byte[] text = Arrays.copyOfRange(out.array(), start, out.size());
    out.truncate(start - 1);
    try {
      escaper.writeUTF8String(text, 0, text.length);
      escaper.flush();
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
  }

  /**
   * Looks for a control character, quote or backslash in eight bytes at once: subtracting n from a
   * byte below n sets its top bit. A borrow reaches only later bytes, so the tail can be cut off.
   */
  private static boolean needsEscapes(byte[] bytes, int from, int to) {
    long found = 0;
    for (int next = from; next < to; next += Long.BYTES) {
      long word = (long) WORD.get(bytes, next);
      long below =
          (word - ' ' * EACH_BYTE)
              | ((word ^ ('"' * EACH_BYTE)) - EACH_BYTE)
              | ((word ^ ('\\' * EACH_BYTE)) - EACH_BYTE);
      found |= (below & ~word) << (Math.max(0, next + Long.BYTES - to) * Byte.SIZE);
    }
    return (found & (EACH_BYTE << 7)) != 0;
  }
}
