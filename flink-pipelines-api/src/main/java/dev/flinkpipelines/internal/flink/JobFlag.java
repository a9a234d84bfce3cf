package dev.flinkpipelines.internal.flink;

import java.io.IOException;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;

/** A flag that all tasks of a job share, kept by its JobManager. It is down at first. */
public final class JobFlag {
  private static final String UP = "up";
  private static final String DOWN = "down";
  private static final String READ = "";

  private final GlobalAggregateManager shared;
  private final String name;

  public JobFlag(RuntimeContext task, String name) {
    this.shared = ((StreamingRuntimeContext) task).getGlobalAggregateManager();
    this.name = name;
  }

  public void set(boolean isUp) throws IOException {
    shared.updateGlobalAggregate(name, isUp ? UP : DOWN, new Latest());
  }

  public boolean isUp() throws IOException {
    return shared.updateGlobalAggregate(name, READ, new Latest()).equals(UP);
  }

  /** Its values are strings because Flink's RPC layer cannot load the job's classes. */
  private static final class Latest implements AggregateFunction<String, String, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public String createAccumulator() {
      return DOWN;
    }

    @Override
    public String add(String value, String latest) {
      return value.equals(READ) ? latest : value;
    }

    @Override
    public String getResult(String latest) {
      return latest;
    }

    @Override
    public String merge(String one, String other) {
      return one;
    }
  }
}
