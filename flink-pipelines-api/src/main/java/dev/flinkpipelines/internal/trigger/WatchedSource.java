package dev.flinkpipelines.internal.trigger;

import dev.flinkpipelines.internal.source.ForwardingSource;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;

/**
 * A source that ends, with a checkpoint right after its end so that its rows need not wait for one.
 */
public final class WatchedSource<T, S extends SourceSplit, C> extends ForwardingSource<T, S, C> {
  private static final long serialVersionUID = 1L;

  private final Watch watch;

  /** From a reader: it has sent all its rows. */
  enum Event implements SourceEvent {
    ENDED
  }

  public WatchedSource(Source<T, S, C> source, Watch watch) {
    super(source);
    this.watch = watch;
  }

  @Override
  public Boundedness getBoundedness() {
    return watch.isHeld() ? Boundedness.CONTINUOUS_UNBOUNDED : Boundedness.BOUNDED;
  }

  @Override
  public SourceReader<T, S> createReader(SourceReaderContext context) throws Exception {
    boolean hasRecordedEnd = watch.hasRecordedEnd();
    return new WatchedReader<>(source.createReader(context), context, watch, hasRecordedEnd);
  }

  @Override
  public SplitEnumerator<S, C> createEnumerator(SplitEnumeratorContext<S> context)
      throws Exception {
    return new WatchedEnumerator<>(source.createEnumerator(context), context, watch);
  }

  @Override
  public SplitEnumerator<S, C> restoreEnumerator(SplitEnumeratorContext<S> context, C state)
      throws Exception {
    return new WatchedEnumerator<>(source.restoreEnumerator(context, state), context, watch);
  }
}
