package dev.flinkpipelines.internal.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinarySection;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.binary.BinaryStringData;

/** Reads the bytes of Flink's strings without changing the row, which may be borrowed. */
public final class Strings {
  private Strings() {}

  /** Returns the text as UTF-8. */
  public static byte[] utf8(StringData text) {
    var string = (BinaryStringData) text;
    return string.getBinarySection() == null
        ? string.getJavaObject().getBytes(UTF_8)
        : string.toBytes();
  }

  /** Returns the length of the text's UTF-8, or -1 if it has not been encoded yet. */
  public static int encodedSize(StringData text) {
    BinarySection utf8 = ((BinaryStringData) text).getBinarySection();
    return utf8 == null ? -1 : utf8.getSizeInBytes();
  }

  /** Copies the UTF-8 of a text that has been encoded. */
  public static void copy(StringData text, byte[] target, int offset) {
    BinarySection utf8 = ((BinaryStringData) text).getBinarySection();
    BinarySegmentUtils.copyToBytes(
        utf8.getSegments(), utf8.getOffset(), target, offset, utf8.getSizeInBytes());
  }
}
