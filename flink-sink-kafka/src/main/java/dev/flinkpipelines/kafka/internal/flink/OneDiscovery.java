package dev.flinkpipelines.kafka.internal.flink;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.source.ForwardingEnumerator;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.metrics.groups.SplitEnumeratorMetricGroup;

/**
 * Lets an enumerator look for splits once, and then tells each reader that it has all of its own.
 */
final class OneDiscovery<S extends SourceSplit> implements SplitEnumeratorContext<S> {
  private final SplitEnumeratorContext<S> context;
  private int calls;

  OneDiscovery(SplitEnumeratorContext<S> context) {
    this.context = context;
  }

  /** Wraps the enumerator that was given this context. */
  <C> SplitEnumerator<S, C> around(SplitEnumerator<S, C> own) {
    return new ForwardingEnumerator<>(own) {
      @Override
      public void addReader(int reader) {
        enumerator.addReader(reader);
        if (calls == 0) {
          context.signalNoMoreSplits(reader);
        }
      }
    };
  }

  @Override
  public <R> void callAsync(Callable<R> call, BiConsumer<R, Throwable> handler) {
    calls++;
    context.callAsync(
        call,
        (result, failure) -> {
          if (failure != null) {
            throw new PipelineException(
                "Cannot list the partitions of a KafkaSource: "
                    + ExceptionUtils.getRootCause(failure),
                failure);
          }
          handler.accept(result, null);
          if (--calls == 0) {
            context.registeredReaders().keySet().forEach(context::signalNoMoreSplits);
          }
        });
  }

  @Override
  public <R> void callAsync(
      Callable<R> call, BiConsumer<R, Throwable> handler, long delayMillis, long periodMillis) {
    callAsync(call, handler);
  }

  /** A restored enumerator that finds no new partition would never call this. */
  @Override
  public void signalNoMoreSplits(int reader) {}

  @Override
  public SplitEnumeratorMetricGroup metricGroup() {
    return context.metricGroup();
  }

  @Override
  public void sendEventToSourceReader(int reader, SourceEvent event) {
    context.sendEventToSourceReader(reader, event);
  }

  @Override
  public int currentParallelism() {
    return context.currentParallelism();
  }

  @Override
  public Map<Integer, ReaderInfo> registeredReaders() {
    return context.registeredReaders();
  }

  @Override
  public void assignSplits(SplitsAssignment<S> splits) {
    context.assignSplits(splits);
  }

  @Override
  public void runInCoordinatorThread(Runnable work) {
    context.runInCoordinatorThread(work);
  }
}
