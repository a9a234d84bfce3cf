package dev.flinkpipelines.custom.internal.batch;

import java.io.IOException;
import java.util.Objects;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.streaming.api.windowing.triggers.Trigger;
import org.apache.flink.streaming.api.windowing.triggers.TriggerResult;
import org.apache.flink.streaming.api.windowing.windows.GlobalWindow;

/**
 * Fires a while after a window's first chunk, when it has enough rows for each shard, or when an
 * input ends.
 */
final class BatchTrigger extends Trigger<byte[], GlobalWindow> {
  private static final long serialVersionUID = 1L;

  private final ValueStateDescriptor<Long> rows =
      new ValueStateDescriptor<>("rows", LongSerializer.INSTANCE);
  private final ValueStateDescriptor<Long> deadline =
      new ValueStateDescriptor<>("deadline", LongSerializer.INSTANCE);
  private final long waitMillis;
  private final long maxRows;

  BatchTrigger(long waitMillis, long maxRows) {
    this.waitMillis = waitMillis;
    this.maxRows = maxRows;
  }

  @Override
  public TriggerResult onElement(
      byte[] encoded, long timestamp, GlobalWindow window, TriggerContext context)
      throws IOException {
    Chunk chunk = Chunk.decode(encoded);
    int added = chunk.rows();
    long total = Objects.requireNonNullElse(context.getPartitionedState(rows).value(), 0L) + added;
    if (added == Chunk.END.rows() || total / chunk.sharding().shards() >= maxRows) {
      return fire(window, context);
    }
    context.getPartitionedState(rows).update(total);
    if (context.getPartitionedState(deadline).value() == null) {
      long due = context.getCurrentProcessingTime() + waitMillis;
      context.getPartitionedState(deadline).update(due);
      context.registerProcessingTimeTimer(due);
    }
    return TriggerResult.CONTINUE;
  }

  @Override
  public TriggerResult onProcessingTime(long time, GlobalWindow window, TriggerContext context)
      throws IOException {
    return fire(window, context);
  }

  @Override
  public TriggerResult onEventTime(long time, GlobalWindow window, TriggerContext context) {
    return TriggerResult.CONTINUE;
  }

  @Override
  public void clear(GlobalWindow window, TriggerContext context) throws IOException {
    Long due = context.getPartitionedState(deadline).value();
    if (due != null) {
      context.deleteProcessingTimeTimer(due);
    }
    context.getPartitionedState(deadline).clear();
    context.getPartitionedState(rows).clear();
  }

  private TriggerResult fire(GlobalWindow window, TriggerContext context) throws IOException {
    clear(window, context);
    return TriggerResult.FIRE_AND_PURGE;
  }
}
