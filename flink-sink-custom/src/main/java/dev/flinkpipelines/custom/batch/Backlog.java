package dev.flinkpipelines.custom.batch;

import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;

/**
 * How much checkpointed data waits for a flow's handler, shared through the JobManager. References
 * to spill files never fill a network buffer, so Flink's own back-pressure does not arise.
 *
 * <p>Data that waits for a checkpoint never counts: paused packers hold back the barrier it needs.
 */
final class Backlog {
  private static final long READ = -1;

  private final GlobalAggregateManager shared;
  private final String name;
  private long weight;

  Backlog(FlowContext<?> flow, RuntimeContext task) {
    this.shared = ((StreamingRuntimeContext) task).getGlobalAggregateManager();
    this.name = flow.sinkUid("backlog");
  }

  /** Changes the backlog. Only the commit operator does so. */
  synchronized void add(long change) throws IOException {
    weight += change;
    shared.updateGlobalAggregate(name, weight, new Latest());
  }

  long read() throws IOException {
    return shared.updateGlobalAggregate(name, READ, new Latest());
  }

  private static final class Latest implements AggregateFunction<Long, Long, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public Long createAccumulator() {
      return 0L;
    }

    @Override
    public Long add(Long value, Long latest) {
      return value == READ ? latest : value;
    }

    @Override
    public Long getResult(Long latest) {
      return latest;
    }

    @Override
    public Long merge(Long one, Long other) {
      return Math.max(one, other);
    }
  }
}
