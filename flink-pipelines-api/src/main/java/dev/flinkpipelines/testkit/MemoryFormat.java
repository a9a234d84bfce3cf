package dev.flinkpipelines.testkit;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.internal.commit.Epoch;
import dev.flinkpipelines.internal.commit.EpochFormat;
import dev.flinkpipelines.internal.commit.EpochId;
import dev.flinkpipelines.internal.commit.EpochTarget;
import dev.flinkpipelines.internal.commit.TargetState;
import dev.flinkpipelines.internal.commit.WriteProtocol;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** Carries rows to a {@link MemorySink} inside the commit messages: their count, then each row. */
record MemoryFormat(UUID sinkId) implements EpochFormat {
  @Override
  public String name() {
    return "memory";
  }

  @Override
  public List<ConfigOption<?>> options() {
    return List.of(CommitProtocol.ALLOW_REWIND);
  }

  @Override
  public <T> WriteProtocol<T, ?> protocol(FlowContext<T> flow) {
    return new Protocol<>(sinkId, flow.type());
  }

  private record Protocol<T>(UUID sinkId, TypeInformation<T> type)
      implements WriteProtocol<T, byte[]>, SimpleVersionedSerializer<byte[]> {
    @Override
    public SimpleVersionedSerializer<byte[]> serializer() {
      return this;
    }

    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(byte[] message) {
      return message;
    }

    @Override
    public byte[] deserialize(int version, byte[] message) {
      return message;
    }

    @Override
    public long rowsIn(byte[] message) {
      return ByteBuffer.wrap(message).getInt();
    }

    @Override
    public MessageWriter<T, byte[]> openWriter(SinkOptions options, RuntimeContext task) {
      TypeSerializer<T> serializer = task.createSerializer(type);
      return new MessageWriter<>() {
        private final DataOutputSerializer rows = new DataOutputSerializer(1024);
        private int count;

        @Override
        public void write(T row) throws IOException {
          serializer.serialize(row, rows);
          count++;
        }

        @Override
        public byte[] flush() {
          byte[] message =
              ByteBuffer.allocate(Integer.BYTES + rows.length())
                  .putInt(count)
                  .put(rows.wrapAsByteBuffer())
                  .array();
          rows.clear();
          count = 0;
          return message;
        }
      };
    }

    @Override
    public EpochTarget<byte[]> openTarget(SinkOptions options, RuntimeContext task) {
      TypeSerializer<T> serializer = task.createSerializer(type);
      MemorySink<T> sink = MemorySink.find(sinkId);
      return new EpochTarget<>() {
        private @Nullable EpochId seen;

        @Override
        public TargetState inspect(String writerId, TargetState.Recorded known) {
          seen = sink.lastEpoch(writerId);
          return new TargetState.Recorded(seen, "");
        }

        @Override
        public Optional<String> commit(Epoch<byte[]> epoch) throws IOException {
          List<T> rows = new ArrayList<>();
          for (byte[] message : epoch.messages()) {
            var in = new DataInputDeserializer(message);
            for (int count = in.readInt(); count > 0; count--) {
              rows.add(serializer.deserialize(in));
            }
          }
          return sink.append(epoch.writerId(), seen, epoch.id(), rows)
              ? Optional.of("")
              : Optional.empty();
        }
      };
    }
  }
}
