package dev.flinkpipelines.internal.flink;

import java.io.IOException;
import java.util.BitSet;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;

/**
 * A flag that all tasks of a job share, kept by its JobManager. It is up while anyone holds it up.
 */
public final class JobFlag {
  private static final int READ = 0;

  private final GlobalAggregateManager shared;
  private final String name;

  public JobFlag(RuntimeContext task, String name) {
    this.shared = ((StreamingRuntimeContext) task).getGlobalAggregateManager();
    this.name = name;
  }

  /** Has a holder, numbered from 0, hold the flag up or let go of it. */
  public void set(int holder, boolean isUp) throws IOException {
    shared.updateGlobalAggregate(name, isUp ? holder + 1 : -holder - 1, new Holders());
  }

  public boolean isUp() throws IOException {
    return shared.updateGlobalAggregate(name, READ, new Holders());
  }

  /** Its values are the JDK's because Flink's RPC layer cannot load the job's classes. */
  private static final class Holders implements AggregateFunction<Integer, BitSet, Boolean> {
    private static final long serialVersionUID = 1L;

    @Override
    public BitSet createAccumulator() {
      return new BitSet();
    }

    @Override
    public BitSet add(Integer change, BitSet holders) {
      holders.set(Math.abs(change), change > READ);
      return holders;
    }

    @Override
    public Boolean getResult(BitSet holders) {
      return !holders.isEmpty();
    }

    @Override
    public BitSet merge(BitSet one, BitSet other) {
      one.or(other);
      return one;
    }
  }
}
