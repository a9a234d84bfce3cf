package dev.flinkpipelines.internal.change;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.row.RowMapper;
import java.util.Arrays;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Finds each UPDATE_BEFORE that is directly followed by the UPDATE_AFTER of the same key, before a
 * shuffle separates the two. The sink need not hear of it. Any other retraction takes its key out
 * of the sink: the update may have moved the row to another key.
 *
 * <p>A {@link Reconciler} must hear of both, and gets the first as UPDATE_BEFORE and any other as
 * DELETE.
 */
public final class UpdatePairer<T> extends AbstractStreamOperator<T>
    implements OneInputStreamOperator<T, T>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  private final RowKey<T> key;
  private final TypeInformation<T> type;
  private final Origin origin;
  private transient Changes<T> changes;
  private transient @Nullable T held;

  public UpdatePairer(RowKey<T> key, TypeInformation<T> type, Origin origin) {
    this.key = key;
    this.type = type;
    this.origin = origin;
  }

  @Override
  public void open() {
    changes = new Changes<>(getRuntimeContext().createSerializer(type));
  }

  @Override
  public void processElement(StreamRecord<T> element) {
    T row = element.getValue();
    RowKind kind = RowMapper.kindOf(row);
    if (held != null && kind == RowKind.UPDATE_AFTER && hasSameKey(held, row)) {
      if (origin == Origin.UNORDERED_QUERY) {
        output.collect(new StreamRecord<>(held));
      }
      held = null;
    }
    release();
    if (kind == RowKind.UPDATE_BEFORE) {
      held = changes.copy(kind, row);
    } else if (kind == RowKind.DELETE && origin == Origin.ORDERED_QUERY) {
      output.collect(new StreamRecord<>(changes.copy(RowKind.UPDATE_BEFORE, row)));
    } else {
      output.collect(element);
    }
  }

  /** The operator that needs a key reports one that cannot be read. */
  private boolean hasSameKey(T before, T after) {
    try {
      return Arrays.deepEquals(key.values(before), key.values(after));
    } catch (PipelineException unfit) {
      return false;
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
      output.collect(
          new StreamRecord<>(
              origin == Origin.UNORDERED_QUERY ? changes.copy(RowKind.DELETE, held) : held));
      held = null;
    }
  }
}
