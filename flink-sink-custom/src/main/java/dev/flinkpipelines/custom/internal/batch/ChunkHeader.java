package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.row.ColumnTypes;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a chunk starts with, since the row class may have changed by the time that it is read: the
 * serializer's snapshot, and then the number and the paths of the rows' fields.
 */
public record ChunkHeader<T>(TypeSerializer<T> serializer, List<String> fields, boolean isKryo) {
  public ChunkHeader(TypeSerializer<T> serializer, FlowContext<T> flow) {
    this(serializer, fieldsOf(flow), flow.type() instanceof GenericTypeInfo);
  }

  public byte[] encode() throws IOException {
    var out = new DataOutputSerializer(256);
    TypeSerializerSnapshot.writeVersionedSnapshot(out, serializer.snapshotConfiguration());
    out.writeInt(fields.size());
    for (String field : fields) {
      out.writeUTF(field);
    }
    return out.getCopyOfBuffer();
  }

  /** Reads another header, and returns what reads its rows as today's class. */
  public TypeSerializer<T> serializerFor(DataInputView header, ClassLoader classes)
      throws IOException {
    TypeSerializerSnapshot<T> snapshot =
        TypeSerializerSnapshot.readVersionedSnapshot(header, classes);
    List<String> stored = new ArrayList<>();
    for (int count = header.readInt(); count > 0; count--) {
      stored.add(header.readUTF());
    }
    // Flink would drop a field that is gone, and leave a renamed one null. Kryo misreads any
    // change.
    List<String> changed =
        Stream.concat(
                stored.stream().filter(field -> !fields.contains(field)),
                fields.stream()
                    .filter(field -> isKryo && !stored.isEmpty() && !stored.contains(field)))
            .toList();
    if (!changed.isEmpty()) {
      throw new PipelineException(
          "its pending rows and its elements now differ in the field %s. Undo that change, and make it again after a clean stop."
              .formatted(Names.quoted(changed)));
    }
    return snapshot.restoreSerializer();
  }

  private static List<String> fieldsOf(FlowContext<?> flow) {
    try {
      LogicalType type = ColumnTypes.withIgnored(flow.type());
      return paths(type instanceof RowType ? type : RowMapper.of(flow.type()).type(), "").toList();
    } catch (PipelineException hasNoColumns) {
      return List.of();
    }
  }

  private static Stream<String> paths(LogicalType type, String prefix) {
    return type instanceof RowType row
        ? row.getFields().stream()
            .flatMap(field ->
                Stream.concat(
                    Stream.of(prefix + field.getName()),
                    paths(field.getType(), prefix + field.getName() + ".")))
        : type.getChildren().stream().flatMap(child -> paths(child, prefix));
  }
}
