package dev.flinkpipelines;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.JobListener;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes Ctrl-C and SIGTERM stop a local run cleanly; a second signal acts as usual. A shutdown hook
 * could not do this, since it would race with those that delete the local cluster's files.
 */
final class StopOnSignal implements JobListener, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(StopOnSignal.class);

  private final Function<JobClient, PipelineRun> handle;
  private final Map<String, Object> replaced = new ConcurrentHashMap<>();

  private StopOnSignal(Function<JobClient, PipelineRun> handle) {
    this.handle = handle;
  }

  static StopOnSignal install(
      StreamExecutionEnvironment env, Function<JobClient, PipelineRun> handle) {
    var listener = new StopOnSignal(handle);
    if (env instanceof LocalStreamEnvironment) {
      env.registerJobListener(listener);
    }
    return listener;
  }

  @Override
  public void onJobSubmitted(@Nullable JobClient job, @Nullable Throwable failure) {
    if (job != null) {
      PipelineRun run = handle.apply(job);
      Runnable stop = () -> stop(run);
      for (String signal : List.of("INT", "TERM")) {
        swapHandler(signal, stop).ifPresent(previous -> replaced.put(signal, previous));
      }
    }
  }

  @Override
  public void onJobExecuted(@Nullable JobExecutionResult result, @Nullable Throwable failure) {}

  private void stop(PipelineRun run) {
    close();
    LOG.info("Stopping cleanly. Signal again to quit at once.");
    try {
      run.stop();
    } catch (Exception e) {
      LOG.warn("Could not stop cleanly; the next run goes on from the last checkpoint.", e);
      run.close();
    }
  }

  @Override
  public void close() {
    replaced.forEach(StopOnSignal::swapHandler);
    replaced.clear();
  }

  /** Installs a Runnable or an earlier handler. The JDK's only API for this is optional. */
  private static Optional<Object> swapHandler(String name, Object handler) {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> type = Class.forName("sun.misc.SignalHandler");
      Object next = handler;
      if (!type.isInstance(handler)) {
        MethodHandle run =
            MethodHandles.publicLookup()
                .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                .bindTo(handler);
        next =
            MethodHandleProxies.asInterfaceInstance(
                type, MethodHandles.dropArguments(run, 0, signal));
      }
      return Optional.of(
          signal
              .getMethod("handle", signal, type)
              .invoke(null, signal.getConstructor(String.class).newInstance(name), next));
    } catch (ReflectiveOperationException e) {
      LOG.warn("This JVM does not let SIG{} be handled, so it will end the run abruptly.", name, e);
      return Optional.empty();
    }
  }
}
