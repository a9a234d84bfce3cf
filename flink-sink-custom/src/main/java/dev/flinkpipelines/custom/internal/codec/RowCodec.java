package dev.flinkpipelines.custom.internal.codec;

import dev.flinkpipelines.internal.flink.Serializers;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.stream.Stream;
import org.apache.flink.api.java.typeutils.runtime.RowSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.RowUtils;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Row} is two bits for its kind, one for each field that says whether it is null, and then
 * the other fields.
 */
final class RowCodec implements Codec {
  private static final int KIND_BITS = 2;

  private final RowSerializer fallback;
  private final Codec[] fields;
  private final LinkedHashMap<String, Integer> names;
  private final boolean[] mask;

  RowCodec(RowSerializer fallback) {
    this.fallback = fallback;
    this.fields = Stream.of(Serializers.ofFields(fallback)).map(Codec::of).toArray(Codec[]::new);
    this.names = Serializers.positionsByName(fallback);
    this.mask = new boolean[KIND_BITS + fields.length];
  }

  @Override
  public void write(Object value, DataOutputSerializer out) throws IOException {
    var row = (Row) value;
    if (row.getFieldNames(false) != null || row.getArity() != fields.length) {
      fallback.serialize(row, out);
      return;
    }
    mask[0] = (row.getKind().toByteValue() & 1) != 0;
    mask[1] = (row.getKind().toByteValue() & 2) != 0;
    for (int i = 0; i < fields.length; i++) {
      mask[KIND_BITS + i] = row.getField(i) == null;
    }
    Serializers.writeMask(mask, out);
    for (int i = 0; i < fields.length; i++) {
      Object field = row.getField(i);
      if (field != null) {
        fields[i].write(field, out);
      }
    }
  }

  @Override
  public Object read(ArrayInput in) throws IOException {
    Serializers.readMask(mask, in);
    @Nullable Object[] values = new Object[fields.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = mask[KIND_BITS + i] ? null : fields[i].read(in);
    }
    RowKind kind = RowKind.fromByteValue((byte) ((mask[0] ? 1 : 0) | (mask[1] ? 2 : 0)));
    return RowUtils.createRowWithNamedPositions(kind, values, names);
  }
}
