package dev.flinkpipelines.delta.internal.sink.rewrite;

import dev.flinkpipelines.delta.internal.table.data.DataFileWriter;
import dev.flinkpipelines.delta.internal.table.log.TableFile;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.internal.runtime.Workers;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import org.apache.flink.util.ExecutorUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts a table in the background, with a log of its own. A failure is only logged, and a commit
 * that it wins costs the sink one retry.
 */
public final class Compactor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(10);

  private final SupplierWithException<TableLog, IOException> opener;
  private final DataFileWriter.Limits limits;
  private final ExecutorService thread = Workers.COMPACTION.lane("delta-compaction");
  private final AtomicBoolean requested = new AtomicBoolean();
  private @Nullable TableLog log;
  private @Nullable Compaction compaction;
  private long commits;
  private boolean warned;

  public Compactor(
      SupplierWithException<TableLog, IOException> opener, DataFileWriter.Limits limits) {
    this.opener = opener;
    this.limits = limits;
  }

  /**
   * Counts a commit. Looking costs a listing of the table, so it is done only every few commits.
   *
   * @param compacted hears the version of each compaction, on another thread
   */
  public void committed(LongConsumer compacted) {
    if (commits++ % Compaction.MIN_FILES == 0) {
      request(compacted);
    }
  }

  private void request(LongConsumer compacted) {
    if (!requested.getAndSet(true) && !thread.isShutdown()) {
      thread.execute(() -> run(compacted));
    }
  }

  private void run(LongConsumer compacted) {
    requested.set(false);
    if (thread.isShutdown()) {
      return;
    }
    try {
      log = log == null ? opener.get() : log;
      Snapshot table = log.latest().orElseThrow();
      TableLayout layout = TableLog.requireWritable(table);
      compaction = compaction == null ? new Compaction(log, limits) : compaction;
      Optional<String> obstacle = compaction.obstacle(layout);
      if (obstacle.isEmpty()) {
        boolean hasRewritten = false;
        for (List<TableFile> group : compaction.choose(table, layout)) {
          hasRewritten |=
              !thread.isShutdown() && rewrite(compaction, table, layout, group, compacted);
        }
        // A round takes one group from each partition, and ten commits can add more than that.
        if (hasRewritten) {
          request(compacted);
        }
      } else if (!warned) {
        warned = true;
        LOG.warn(
            "{} is not compacted, because {}. Leave that to OPTIMIZE.",
            table.getPath(),
            obstacle.get());
      }
    } catch (Throwable e) {

      LOG.warn("Compaction failed. It is tried again after a few more commits.", e);
    }
  }

  /**
   * Returns whether it has committed. A group that fails does not keep the others from their turn.
   */
  private static boolean rewrite(
      Compaction compaction,
      Snapshot table,
      TableLayout layout,
      List<TableFile> group,
      LongConsumer compacted) {
    try {
      Optional<Snapshot> committed = compaction.rewrite(table, layout, group);
      committed.map(Snapshot::getVersion).ifPresent(compacted::accept);
      return committed.isPresent();
    } catch (IOException | RuntimeException e) {
      LOG.warn(
          "Some files of {} were not compacted. They are tried again later.", table.getPath(), e);
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    ExecutorUtils.gracefulShutdown(CLOSE_PATIENCE.toMillis(), TimeUnit.MILLISECONDS, thread);
    if (log != null) {
      log.close();
    }
  }
}
