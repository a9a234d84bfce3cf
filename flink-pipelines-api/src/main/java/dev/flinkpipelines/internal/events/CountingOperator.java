package dev.flinkpipelines.internal.events;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.SnapshotMetadata;
import dev.flinkpipelines.internal.flink.TaskOperator;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.internal.runtime.BackgroundWork;
import dev.flinkpipelines.internal.runtime.Workers;
import dev.flinkpipelines.internal.storage.RunStorage;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.OutputTag;
import org.apache.flink.util.function.RunnableWithException;
import org.jspecify.annotations.Nullable;

/**
 * An operator of a flow that keeps a {@link Tally}. A subclass that overrides one of its methods
 * must call it.
 */
public abstract class CountingOperator<O> extends TaskOperator<O> {
  private static final long serialVersionUID = 1L;

  /**
   * What the counts have gained, as flow, name and number. It goes out ahead of each barrier, if it
   * is read.
   */
  private static final OutputTag<Tuple3<String, String, Long>> GAINS =
      new OutputTag<>("event log", Types.TUPLE(Types.STRING, Types.STRING, Types.LONG));

  private final FlowContext<?> counted;
  private boolean sendsGains;
  private transient Tally tally;
  private transient @Nullable Store store;

  private record Store(ListState<byte[]> state, RunStorage run, BackgroundWork work) {
    EventLog log() {
      return EventLog.of(run.pipeline());
    }
  }

  protected CountingOperator(FlowContext<?> flow) {
    this.counted = flow;
  }

  /** Returns the gains of all such operators up to some steps, and has those send them. */
  public static List<Transformation<Tuple3<String, String, Long>>> gainsUpTo(
      List<Transformation<?>> ends) {
    List<Transformation<Tuple3<String, String, Long>>> gains = new ArrayList<>();
    for (Transformation<?> step : Transformations.upTo(ends)) {
      CountingOperator<?> operator =
          Transformations.operatorOf(step, CountingOperator.class).orElse(null);
      if (operator != null && operator.counts()) {
        operator.sendsGains = true;
        gains.add(Transformations.sideOutput(step, GAINS));
      }
    }
    return gains;
  }

  /** Returns whether it can have anything to count. If not, it gets no state for that. */
  protected boolean counts() {
    return true;
  }

  /** Returns one of the numbers that {@link Counts} names. */
  protected final Tally.Count count(String name) {
    return tally.count(name);
  }

  /** Counts a row that the sink took from its gate and then rejected. */
  protected final void countRejectBySink() {
    count(Counts.REJECTS).add(1);
    count(Counts.ROWS).add(-1);
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    RunStorage storage = FlowIdentity.of(counted).storage();
    tally = new Tally(storage == null ? "" : storage.run().toString(), counted.flow());
    if (storage != null && counts()) {
      store =
          new Store(
              context
                  .getOperatorStateStore()
                  .getListState(
                      new ListStateDescriptor<>(
                          SnapshotMetadata.COUNTS, BytePrimitiveArraySerializer.INSTANCE)),
              storage,
              new BackgroundWork(
                  "count-" + counted.flow(), Workers.STORAGE, task(), counted::blame));
      try {
        tally.restore(store.state().get(), store.log());
      } catch (IOException | PipelineException e) {
        throw counted.blame(e);
      }
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
    sendGains();
  }

  @Override
  public void finish() throws Exception {
    sendGains();
  }

  private void sendGains() {
    if (sendsGains) {
      tally.takeGains((name, gain) ->
          output.collect(GAINS, new StreamRecord<>(Tuple3.of(counted.flow(), name, gain))));
    }
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    if (store != null) {
      store.state().update(tally.snapshot(context.getCheckpointId()));
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    if (store != null) {
      write(store, tally.completed(checkpointId, store.log()));
    }
  }

  /**
   * As with a commit, a checkpoint that a newer copy of the pipeline has not seen must not count.
   */
  private static void write(Store store, Optional<RunnableWithException> counts) {
    counts.ifPresent(write ->
        store
            .work()
            .submit(() -> {
              store.run().requireNewest();
              write.run();
            }));
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(store == null ? null : store.work(), super::close);
  }
}
