package dev.flinkpipelines.internal.trigger;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.source.ForwardingSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.connector.file.src.AbstractFileSource;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.PendingSplitsCheckpoint;
import org.apache.flink.connector.file.src.assigners.FileSplitAssigner;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * A file source that lists once, and remembers the files that it has seen as a monitoring one does.
 */
final class FilesUntilNow<T, S extends FileSourceSplit>
    extends ForwardingSource<T, S, PendingSplitsCheckpoint<S>> {
  private static final long serialVersionUID = 1L;

  /** Stands among the seen paths, so that they are never empty. A bounded source's always are. */
  private static final Path LISTED = new Path("flink-pipelines:/listed");

  private FilesUntilNow(AbstractFileSource<T, S> source) {
    super(source);
  }

  @SuppressWarnings("unchecked") // The adapter has checked the class.
  static <T> Source<T, ?, ?> of(Source<T, ?, ?> source) {
    return new FilesUntilNow<>((AbstractFileSource<T, FileSourceSplit>) source);
  }

  @Override
  public SplitEnumerator<S, PendingSplitsCheckpoint<S>> createEnumerator(
      SplitEnumeratorContext<S> context) {
    return new Listing(context, List.of(), List.of(), false);
  }

  @Override
  public SplitEnumerator<S, PendingSplitsCheckpoint<S>> restoreEnumerator(
      SplitEnumeratorContext<S> context, PendingSplitsCheckpoint<S> state) {
    boolean hasForgotten =
        state.getAlreadyProcessedPaths().isEmpty()
            && (getBoundedness() == Boundedness.BOUNDED || !state.getSplits().isEmpty());
    return new Listing(context, state.getSplits(), state.getAlreadyProcessedPaths(), hasForgotten);
  }

  private final class Listing implements SplitEnumerator<S, PendingSplitsCheckpoint<S>> {
    private final SplitEnumeratorContext<S> context;
    private final FileSplitAssigner pending;
    private final Set<Path> seen;
    private final boolean hasForgotten;

    Listing(
        SplitEnumeratorContext<S> context,
        Collection<S> restored,
        Collection<Path> seen,
        boolean hasForgotten) {
      this.hasForgotten = hasForgotten;
      this.context = context;
      this.pending =
          ((AbstractFileSource<T, S>) source)
              .getAssignerFactory()
              .create(new ArrayList<>(restored));
      this.seen = new HashSet<>(seen);
      this.seen.add(LISTED);
    }

    /**
     * A new enumerator of the source's own holds all its files, found as the user has set it up.
     */
    @Override
    public void start() {
      if (hasForgotten) {
        // Flink would only log a failure of the restore itself, and the job would hang.
        throw new PipelineException(
            "A bounded FileSource was last run by run(), which does not keep the names of the files"
                + " that it has read. Let run() finish it, or start anew with fullRefresh(...).");
      }
      try (var fresh = source.createEnumerator(context)) {
        List<FileSourceSplit> found =
            fresh.snapshotState(0).getSplits().stream()
                .filter(split -> !seen.contains(split.path()))
                .map(this::withOwnId)
                .toList();
        found.forEach(split -> seen.add(split.path()));
        pending.addSplits(found);
      } catch (Exception e) {
        throw new PipelineException(
            "Cannot list the files of a FileSource: " + ExceptionUtils.getRootCause(e), e);
      }
    }

    /** Each listing counts from 1, and a restored reader may still hold a split of the last. */
    private FileSourceSplit withOwnId(FileSourceSplit split) {
      return split.getClass() != FileSourceSplit.class
          ? split
          : new FileSourceSplit(
              UUID.randomUUID().toString(),
              split.path(),
              split.offset(),
              split.length(),
              split.fileModificationTime(),
              split.fileSize(),
              split.hostnames());
    }

    @Override
    public void handleSplitRequest(int reader, @Nullable String host) {
      if (context.registeredReaders().containsKey(reader)) {
        pending
            .getNext(host)
            .ifPresentOrElse(
                split -> context.assignSplit(typed(split), reader),
                () -> context.signalNoMoreSplits(reader));
      }
    }

    @Override
    public void addSplitsBack(List<S> splits, int reader) {
      pending.addSplits(new ArrayList<>(splits));
    }

    @Override
    public PendingSplitsCheckpoint<S> snapshotState(long checkpointId) {
      return PendingSplitsCheckpoint.fromCollectionSnapshot(
          pending.remainingSplits().stream().map(this::typed).toList(), seen);
    }

    @SuppressWarnings("unchecked") // The assigner gives back the splits that it was given.
    private S typed(FileSourceSplit split) {
      return (S) split;
    }

    @Override
    public void addReader(int reader) {}

    @Override
    public void close() {}
  }
}
