package dev.flinkpipelines.delta.rewrite;

import dev.flinkpipelines.delta.log.TableFile;
import dev.flinkpipelines.delta.log.TableLog;
import dev.flinkpipelines.delta.schema.TableLayout;
import dev.flinkpipelines.delta.write.DataFileWriter;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.util.ExecutorUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts a table on a thread and a log of its own. A failure is only logged, and a commit that it
 * wins costs the sink one retry.
 */
public final class Compactor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(10);

  private final SupplierWithException<TableLog, IOException> opener;
  private final DataFileWriter.Limits limits;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(new ExecutorThreadFactory("delta-compaction"));
  private final AtomicBoolean requested = new AtomicBoolean();
  private @Nullable TableLog log;
  private long commits;
  private boolean warned;

  public Compactor(
      SupplierWithException<TableLog, IOException> opener, DataFileWriter.Limits limits) {
    this.opener = opener;
    this.limits = limits;
  }

  /**
   * Counts a commit. Looking costs a listing of the table, so it is done only every few commits.
   */
  public void committed() {
    if (commits++ % Compaction.MIN_FILES == 0 && !requested.getAndSet(true)) {
      thread.execute(this::run);
    }
  }

  private void run() {
    requested.set(false);
    try {
      log = log == null ? opener.get() : log;
      Snapshot table = log.latest().orElseThrow();
      TableLayout layout = TableLog.requireWritable(table);
      Optional<String> obstacle = Compaction.obstacle(layout);
      if (obstacle.isEmpty()) {
        var compaction = new Compaction(log, limits);
        for (List<TableFile> group : compaction.choose(table)) {
          if (!thread.isShutdown() && !compaction.rewrite(table, layout, group)) {
            LOG.debug("Files of {} changed while they were being compacted.", table.getPath());
          }
        }
      } else if (!warned) {
        warned = true;
        LOG.warn(
            "{} is not compacted, because {}. Run OPTIMIZE on it instead.",
            table.getPath(),
            obstacle.get());
      }
    } catch (Throwable e) {
      // Flink's thread factory ends the JVM over anything uncaught.
      LOG.warn("Compaction failed. It is tried again after a few more commits.", e);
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
