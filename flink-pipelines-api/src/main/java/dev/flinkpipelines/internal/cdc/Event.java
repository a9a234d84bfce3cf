package dev.flinkpipelines.internal.cdc;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;

/**
 * One change of a key, in the form in which it is shuffled and stored.
 *
 * @param sequence as {@link OrderedBytes}
 * @param row in the target's columns, as {@link RowCodec} writes it
 */
@SuppressWarnings("ArrayRecordComponent")
record Event(byte[] sequence, boolean isDelete, byte[] row) {
  static final Comparator<Event> BY_SEQUENCE =
      Comparator.comparing(Event::sequence, Arrays::compareUnsigned);

  /** Decides between equal sequences too, so that arrival never does. An upsert beats a delete. */
  static final Comparator<Event> ORDER =
      BY_SEQUENCE
          .thenComparing(event -> !event.isDelete)
          .thenComparing(Event::row, Arrays::compareUnsigned);

  static Event read(DataInput in) throws IOException {
    return new Event(readBytes(in), in.readBoolean(), readBytes(in));
  }

  void write(DataOutput out) throws IOException {
    writeBytes(sequence, out);
    out.writeBoolean(isDelete);
    writeBytes(row, out);
  }

  static byte[] readBytes(DataInput in) throws IOException {
    byte[] bytes = new byte[in.readInt()];
    in.readFully(bytes);
    return bytes;
  }

  static void writeBytes(byte[] bytes, DataOutput out) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }
}
