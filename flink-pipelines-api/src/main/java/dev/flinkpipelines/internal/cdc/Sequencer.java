package dev.flinkpipelines.internal.cdc;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.model.CdcColumns;
import dev.flinkpipelines.internal.model.CdcRules;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.co.KeyedBroadcastProcessFunction;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each key's events, and sends the changes that make the target what they give in the order
 * of their sequence.
 */
final class Sequencer
    extends KeyedBroadcastProcessFunction<
        String, Tuple4<String, byte[], Boolean, byte[]>, byte[], Row>
    implements CheckpointedFunction {
  /** Version 1: the highest sequence of a truncate, under the empty key. */
  static final MapStateDescriptor<String, byte[]> TRUNCATED =
      new MapStateDescriptor<>(
          "truncated-1", StringSerializer.INSTANCE, BytePrimitiveArraySerializer.INSTANCE);

  private static final long serialVersionUID = 1L;

  private final FlowContext<?> flow;
  private final CdcRules<?> rules;
  private final CdcColumns columns;
  private final ChangeSender sender;
  private transient ListState<String> knownColumns;
  private transient RowCodec codec;
  private transient Latest latest;
  private transient History history;
  private transient Counter late;

  Sequencer(FlowContext<?> flow, CdcRules<?> rules, CdcColumns columns, ChangeSender sender) {
    this.sender = sender;
    this.flow = flow;
    this.rules = rules;
    this.columns = columns;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    codec = new RowCodec(columns.target(), getRuntimeContext());
    knownColumns =
        context
            .getOperatorStateStore()
            .getUnionListState(new ListStateDescriptor<>("columns-1", Types.STRING));
    try {
      new HashSet<>(CollectionUtil.iterableToList(knownColumns.get())).forEach(codec::learn);
    } catch (PipelineException e) {
      throw flow.blame(e);
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    knownColumns.update(codec.known());
  }

  @Override
  public void open(OpenContext context) {
    latest = new Latest(rules, codec, sender, getRuntimeContext());
    history = new History(rules, columns, codec, sender, getRuntimeContext());
    late = getRuntimeContext().getMetricGroup().counter("lateEvents");
  }

  @Override
  public void processElement(
      Tuple4<String, byte[], Boolean, byte[]> sent, ReadOnlyContext context, Collector<Row> out)
      throws Exception {
    var event = new Event(sent.f1, sent.f2, sent.f3);
    if (isBelow(event.sequence(), context.getBroadcastState(TRUNCATED).get(""))) {
      late.inc();
      latest.applyTruncatedEvent(event, out);
    } else if (!(rules.keepsHistory()
        ? history.apply(event, out)
        : latest.apply(event, context.timerService(), out))) {
      late.inc();
    }
  }

  @Override
  public void processBroadcastElement(byte[] truncate, Context context, Collector<Row> out)
      throws Exception {
    BroadcastState<String, byte[]> truncated = context.getBroadcastState(TRUNCATED);
    if (!isBelow(truncate, truncated.get("")) && !Arrays.equals(truncate, truncated.get(""))) {
      truncated.put("", truncate);
      context.applyToKeyedState(Latest.STATE, (_, _) -> latest.truncate(truncate, out));
    }
  }

  @Override
  public void onTimer(long timer, OnTimerContext context, Collector<Row> out) throws IOException {
    latest.expire(timer);
  }

  private static boolean isBelow(byte[] sequence, byte @Nullable [] truncate) {
    return truncate != null && Arrays.compareUnsigned(sequence, truncate) < 0;
  }
}
