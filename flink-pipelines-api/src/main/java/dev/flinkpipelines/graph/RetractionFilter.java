package dev.flinkpipelines.graph;

import dev.flinkpipelines.row.RowMapper;
import java.util.Arrays;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Drops an UPDATE_BEFORE that is directly followed by the UPDATE_AFTER of the same key. Any other
 * stays, and a keyed sink takes it as a delete: the update may have moved the row to another key.
 */
final class RetractionFilter<T> extends AbstractStreamOperator<T>
    implements OneInputStreamOperator<T, T>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  private final RowKey<T> key;
  private final TypeInformation<T> type;
  private transient TypeSerializer<T> serializer;
  private transient @Nullable T held;

  RetractionFilter(RowKey<T> key, TypeInformation<T> type) {
    this.key = key;
    this.type = type;
  }

  @Override
  public void open() {
    serializer = getRuntimeContext().createSerializer(type);
  }

  @Override
  public void processElement(StreamRecord<T> element) {
    T row = element.getValue();
    RowKind kind = RowMapper.kindOf(row);
    if (held != null
        && kind == RowKind.UPDATE_AFTER
        && Arrays.deepEquals(key.values(held), key.values(row))) {
      held = null;
    }
    release();
    if (kind == RowKind.UPDATE_BEFORE) {
      held = serializer.copy(row);
    } else {
      output.collect(element);
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) {
    release();
  }

  @Override
  public void endInput() {
    release();
  }

  private void release() {
    if (held != null) {
      output.collect(new StreamRecord<>(held));
      held = null;
    }
  }
}
