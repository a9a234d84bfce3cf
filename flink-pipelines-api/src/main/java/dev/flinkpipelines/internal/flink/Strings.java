package dev.flinkpipelines.internal.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinarySection;
import org.apache.flink.table.data.binary.BinaryStringData;

/** Reads the bytes of Flink's strings without changing the row, which may be borrowed. */
public final class Strings {
  /** Takes a text. */
  public interface Target {
    void putText(String text);

    void putBytes(byte[] utf8, int from, int count);
  }

  private Strings() {}

  /** Returns the text as UTF-8. */
  public static byte[] utf8(StringData text) {
    var string = (BinaryStringData) text;
    return string.getBinarySection() == null
        ? string.getJavaObject().getBytes(UTF_8)
        : string.toBytes();
  }

  /** Hands a text to a sink in the form that it has. */
  public static void copy(StringData text, Target sink) {
    var string = (BinaryStringData) text;
    BinarySection utf8 = string.getBinarySection();
    if (utf8 == null) {
      sink.putText(string.getJavaObject());
    } else if (utf8.getSegments().length == 1 && !utf8.getSegments()[0].isOffHeap()) {
      sink.putBytes(utf8.getSegments()[0].getArray(), utf8.getOffset(), utf8.getSizeInBytes());
    } else {
      sink.putBytes(string.toBytes(), 0, utf8.getSizeInBytes());
    }
  }
}
