package dev.flinkpipelines.internal.flink;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.jspecify.annotations.Nullable;

/**
 * Reads a {@link BinaryRowData} straight from its array. Its own getters allow for memory off the
 * heap, and the JIT must then load everything anew after each of them.
 *
 * <p>Such a row is a byte for its kind, a null bit for each field, padding, a word for each field,
 * and then the values that do not fit in a word.
 */
public final class HeapRows {
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final boolean READABLE = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN;

  private HeapRows() {}

  /** Returns the one array that holds the whole row, if there is one. */
  public static byte @Nullable [] arrayOf(RowData row) {
    return READABLE
            && row instanceof BinaryRowData binary
            && binary.getSegments().length == 1
            && !binary.getSegments()[0].isOffHeap()
        ? binary.getSegments()[0].getArray()
        : null;
  }

  /** Returns where in that array a row starts. */
  public static int startOf(RowData row) {
    return ((BinaryRowData) row).getOffset();
  }

  /** Returns how far from a row's start a field's word lies. */
  public static int wordOffset(int arity, int position) {
    return BinaryRowData.calculateBitSetWidthInBytes(arity) + Long.BYTES * position;
  }

  public static boolean isNull(byte[] array, int start, int position) {
    return (array[start + 1 + (position >>> 3)] >> (position & 7) & 1) != 0;
  }

  /** Returns a field's word. A number fills its low bytes, and the others mean nothing. */
  public static long word(byte[] array, int start, int wordOffset) {
    return (long) WORD.get(array, start + wordOffset);
  }

  /**
   * Returns how far from the row's start a string's bytes lie. Its word holds an offset and a
   * length or, if the top bit is set, a length and up to seven bytes. Which it is varies from row
   * to row, so this takes no branch.
   */
  public static int stringOffset(long word, int wordOffset) {
    int inline = (int) (word >> 63);
    return (wordOffset & inline) | ((int) (word >> 32) & ~inline);
  }

  public static int stringLength(long word) {
    int inline = (int) (word >> 63);
    return ((int) (word >>> 56) & 0x7F & inline) | ((int) word & ~inline);
  }
}
