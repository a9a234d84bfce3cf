package dev.flinkpipelines.internal.commit;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.storage.FlowJournal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** The stored form of a {@link Ledger}. Version 1 is the fields below and a CRC-32 of them. */
final class LedgerSerializer implements SimpleVersionedSerializer<Ledger.State> {
  private static final long NO_EPOCH = -1;

  @Override
  public int getVersion() {
    return 1;
  }

  @Override
  public byte[] serialize(Ledger.State state) throws IOException {
    var out = new DataOutputSerializer(256);
    EpochId last = state.committed().last();
    out.writeUTF(state.writerId());
    out.writeLong(last == null ? NO_EPOCH : last.token());
    out.writeUTF(state.committed().receipt());
    out.writeLong(state.nextNumber());
    out.writeInt(state.pending().size());
    for (Ledger.Pending epoch : state.pending()) {
      out.writeLong(epoch.id().token());

      out.writeInt(epoch.messages().size());
      for (byte[] message : epoch.messages()) {
        out.writeInt(message.length);
        out.write(message);
      }
    }
    out.writeInt(checksum(out.getSharedBuffer(), out.length()));
    return out.getCopyOfBuffer();
  }

  @Override
  public Ledger.State deserialize(int version, byte[] bytes) throws IOException {
    int length = bytes.length - Integer.BYTES;
    if (version != getVersion()) {
      throw new PipelineException(
          "its commit state has version " + version + ", which this release cannot read.");
    } else if (length < 0 || ByteBuffer.wrap(bytes).getInt(length) != checksum(bytes, length)) {
      throw new PipelineException("its commit state in the restored snapshot is damaged.");
    }
    var in = new DataInputDeserializer(bytes);
    String writerId = in.readUTF();
    long last = in.readLong();
    var committed =
        new TargetState.Recorded(last == NO_EPOCH ? null : EpochId.fromToken(last), in.readUTF());
    long nextNumber = in.readLong();
    List<Ledger.Pending> pending = new ArrayList<>();
    for (int epochs = in.readInt(); epochs > 0; epochs--) {
      EpochId id = EpochId.fromToken(in.readLong());

      List<byte[]> messages = new ArrayList<>();
      for (int count = in.readInt(); count > 0; count--) {
        byte[] message = new byte[in.readInt()];
        in.readFully(message);
        messages.add(message);
      }
      pending.add(new Ledger.Pending(id, messages, FlowJournal.RESTORED, System.nanoTime()));
    }
    return new Ledger.State(writerId, committed, nextNumber, pending);
  }

  private static int checksum(byte[] bytes, int length) {
    var crc = new CRC32();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }
}
