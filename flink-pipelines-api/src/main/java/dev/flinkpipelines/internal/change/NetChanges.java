package dev.flinkpipelines.internal.change;

import dev.flinkpipelines.row.RowMapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.RowKind;

/**
 * Orders a query's changes for a sink whose key is not known. At each barrier it passes on what
 * they come to, all retractions first, which is right for any key that is unique in the result. It
 * needs one subtask and aligned barriers, and keeps nothing past a barrier.
 */
public final class NetChanges<T> extends AbstractStreamOperator<T>
    implements OneInputStreamOperator<T, T>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  /** How often a row was added, or if negative retracted, and by which kind of change at first. */
  private record Net(long count, RowKind kind) {}

  private final TypeInformation<T> type;
  private transient Changes<T> changes;
  private transient SequencedMap<ByteBuffer, Net> rows;

  public NetChanges(TypeInformation<T> type) {
    this.type = type;
  }

  @Override
  public void open() {
    changes = new Changes<>(getRuntimeContext().createSerializer(type));
    rows = new LinkedHashMap<>();
  }

  @Override
  public void processElement(StreamRecord<T> element) throws IOException {
    T change = element.getValue();
    rows.merge(
        ByteBuffer.wrap(changes.rowOf(change)),
        new Net(RowMapper.isRetraction(change) ? -1 : 1, RowMapper.kindOf(change)),
        (net, next) ->
            net.count() + next.count() == 0
                ? null
                : new Net(net.count() + next.count(), net.kind()));
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws IOException {
    release();
  }

  @Override
  public void endInput() throws IOException {
    release();
  }

  @SuppressWarnings("ByteBufferBackingArray") // Each buffer wraps a whole array.
  private void release() throws IOException {
    for (int sign : new int[] {-1, 1}) {
      for (Map.Entry<ByteBuffer, Net> row : rows.entrySet()) {
        for (long left = sign * row.getValue().count(); left > 0; left--) {
          output.collect(
              new StreamRecord<>(changes.of(row.getValue().kind(), row.getKey().array())));
        }
      }
    }
    rows.clear();
  }
}
