package dev.flinkpipelines.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.internal.commit.Epoch;
import dev.flinkpipelines.internal.commit.EpochFormat;
import dev.flinkpipelines.internal.commit.EpochId;
import dev.flinkpipelines.internal.commit.EpochTarget;
import dev.flinkpipelines.internal.commit.TargetState;
import dev.flinkpipelines.internal.commit.WriteProtocol;
import dev.flinkpipelines.internal.element.JavaValues;
import dev.flinkpipelines.internal.flow.BoundFlow;
import dev.flinkpipelines.internal.option.RawOptions;
import dev.flinkpipelines.internal.row.OrderedBytes;
import dev.flinkpipelines.internal.source.TableFormat;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.KeyColumns;
import dev.flinkpipelines.spi.KeyReader;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Carries rows to a {@link MemorySink} inside the commit messages: their count, then each row.
 *
 * @param replaced the declared sink that it stands in for, if any
 */
record MemoryFormat(UUID sinkId, @Nullable SinkSpec replaced) implements EpochFormat {
  static final ConfigOption<String> KEYS =
      SinkOptions.text(TableFormat.KEYS, "The columns that tell rows apart.");
  private static final ConfigOption<String> SEQUENCE_BY =
      SinkOptions.text(TableFormat.SEQUENCE_BY, "The column whose highest value wins.");

  /** Returns a sink whose end state is that of a declared one. */
  static SinkSpec inPlaceOf(SinkSpec declared, UUID sinkId) {

    Map<String, String> options = new HashMap<>();
    declared
        .format()
        .keyOption()
        .flatMap(key -> RawOptions.find(declared.options(), key))
        .ifPresent(keys -> options.put(KEYS.key(), keys));
    RawOptions.find(declared.options(), SEQUENCE_BY.key())
        .filter(_ -> isTable(declared))
        .ifPresent(column -> options.put(SEQUENCE_BY.key(), column));
    return new SinkSpec(new MemoryFormat(sinkId, declared), options);
  }

  @Override
  public String name() {
    return "memory";
  }

  @Override
  public List<ConfigOption<?>> options() {
    return List.of(KEYS, SEQUENCE_BY, CommitProtocol.ALLOW_REWIND);
  }

  @Override
  public Optional<String> refusesUpdates(FlowContext<?> flow) {
    return Optional.empty();
  }

  @Override
  public Optional<String> keyOption() {
    return Optional.of(KEYS.key());
  }

  @Override
  public List<String> namedColumns(SinkOptions options) {
    return options.names(KEYS);
  }

  @Override
  public void checkFlow(FlowContext<?> flow, Consumer<String> problems) {
    if (flow.options().has(KEYS)) {
      KeyColumns.find(flow.rowMapper().type(), flow.options(), KEYS, problems);
    }
  }

  @Override
  public Routing routing(FlowContext<?> flow) {
    if (!flow.updates() && replaced != null && !isTable(replaced)) {
      // A topic keeps all that is appended, whatever the keys.
      return Routing.NONE;
    } else if (flow.options().has(KEYS)) {
      return Routing.by(KeyColumns.find(flow.rowMapper().type(), flow.options(), KEYS), true);
    }
    return flow.updates() && replaced != null
        ? replaced.format().routing(BoundFlow.of(flow).into(replaced))
        : Routing.NONE;
  }

  private static boolean isTable(SinkSpec sink) {
    return sink.format().name().equals(TableFormat.NAME);
  }

  @Override
  public Optional<String> sequenceColumn(FlowContext<?> flow) {
    return flow.options().names(SEQUENCE_BY).stream().findAny();
  }

  /** Returns what tells the change that an element of a flow is. */
  private <T> Function<T, EndState.Change<Object>> changesOf(FlowContext<T> flow) {
    Function<T, @Nullable String> key = sortKeyOf(flow, routing(flow).key());
    Function<T, @Nullable String> sequence =
        sortKeyOf(
            flow,
            sequenceColumn(flow)
                .map(name -> KeyColumns.require(flow.rowMapper().type(), name, SEQUENCE_BY))
                .stream()
                .toList());
    Function<T, Object> readable = readable(flow);
    return element -> {
      EndState.Kind kind =
          RowMapper.isRetraction(element)
              ? EndState.Kind.RETRACT
              : flow.updates() ? EndState.Kind.ADD : EndState.Kind.APPEND;
      Object row = readable.apply(element);
      if (row instanceof Row fields) {
        fields.setKind(RowKind.INSERT);
      }
      return new EndState.Change<>(
          row, kind, key.apply(element), Objects.toString(sequence.apply(element), ""));
    };
  }

  private static <T> Function<T, @Nullable String> sortKeyOf(
      FlowContext<T> flow, List<Integer> columns) {
    if (columns.isEmpty()) {
      return _ -> null;
    }
    RowMapper<T> mapper = flow.rowMapper();
    KeyReader values = KeyReader.of(mapper.type(), columns);
    return element -> new String(OrderedBytes.of(values.read(mapper.toRow(element))), ISO_8859_1);
  }

  private static <T> Function<T, Object> readable(FlowContext<T> flow) {
    if (!RowData.class.isAssignableFrom(flow.type().getTypeClass())) {
      return element -> element;
    }
    Function<RowData, Row> named = JavaValues.rows(RowMapper.of(flow.type()).type());
    return element -> named.apply((RowData) element);
  }

  @Override
  public <T> WriteProtocol<T, ?> protocol(FlowContext<T> flow) {
    return new Protocol<>(this, flow);
  }

  private record Protocol<T>(MemoryFormat format, FlowContext<T> flow)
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
      TypeSerializer<T> serializer = task.createSerializer(flow.type());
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
      TypeSerializer<T> serializer = task.createSerializer(flow.type());
      MemorySink<Object> sink = MemorySink.find(format.sinkId());
      Function<T, EndState.Change<Object>> changes = format.changesOf(flow);
      return new EpochTarget<>() {
        private @Nullable EpochId seen;

        @Override
        public TargetState inspect(String writerId, TargetState.Recorded known) {
          seen = sink.lastEpoch(writerId);
          return new TargetState.Recorded(seen, "");
        }

        @Override
        public Optional<String> commit(Epoch<byte[]> epoch) throws IOException {
          List<EndState.Change<Object>> rows = new ArrayList<>();
          for (byte[] message : epoch.messages()) {
            var in = new DataInputDeserializer(message);
            for (int count = in.readInt(); count > 0; count--) {
              rows.add(changes.apply(serializer.deserialize(in)));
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
