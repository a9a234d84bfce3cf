package dev.flinkpipelines.delta.internal.table.log;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.table.adapter.KernelInternals;
import dev.flinkpipelines.delta.internal.table.checkpoint.CheckpointWriter;
import dev.flinkpipelines.delta.internal.table.schema.TableLayout;
import dev.flinkpipelines.internal.runtime.Workers;
import io.delta.kernel.Snapshot;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.KernelEngineException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.util.ExecutorUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes checksums and checkpoints and cleans the expired log, in the background. Their cost grows
 * with the table, and none of them is needed for a commit to count.
 */
final class LogUpkeep implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LogUpkeep.class);
  private static final Duration CLOSE_PATIENCE = Duration.ofMinutes(1);

  private final TableLocator locator;
  private final ExecutorService thread = Workers.UPKEEP.lane("delta-log-upkeep");
  private final AtomicReference<@Nullable Snapshot> newest = new AtomicReference<>();
  private final AtomicReference<@Nullable Snapshot> reloaded = new AtomicReference<>();
  private long lastCheckpoint;
  private boolean warned;

  LogUpkeep(TableLocator locator) {
    this.locator = locator;
  }

  /** Looks after a new version. If that falls behind, it skips to the newest. */
  void after(Snapshot committed) {
    if (newest.getAndSet(committed) == null) {
      thread.execute(() -> run(requireNonNull(newest.getAndSet(null))));
    }
  }

  /**
   * Returns, once after each checkpoint, a snapshot that starts from it and so has less log to
   * replay.
   */
  Optional<Snapshot> takeReloaded() {
    return Optional.ofNullable(reloaded.getAndSet(null));
  }

  private void run(Snapshot committed) {
    try {
      Engine engine = Engines.on(locator.store());
      if (committed
          .getStatistics()
          .getChecksumWriteMode()
          .equals(Optional.of(Snapshot.ChecksumWriteMode.SIMPLE))) {
        writeChecksum(committed, engine, Snapshot.ChecksumWriteMode.SIMPLE);
      }
      int interval =
          Integer.parseInt(
              committed.getTableProperties().getOrDefault("delta.checkpointInterval", "10"));
      if (committed.getVersion() / interval
          > Math.max(lastCheckpoint, KernelInternals.checkpointVersion(committed)) / interval) {
        checkpoint(engine);
      }
    } catch (Throwable e) {

      LOG.warn(
          "Upkeep of the log of {} failed. It is tried again after the next commit.",
          committed.getPath(),
          e);
    }
  }

  private void checkpoint(Engine engine) throws IOException {
    // Only a published version may have a checkpoint.
    Snapshot latest = locator.load().orElseThrow().publish(engine);
    KernelInternals.requireWritable(latest);
    try {
      // Before the new checkpoint, so that the previous one, which open snapshots read, survives.
      if (locator.allows(TableLocator.Maintenance.METADATA_CLEANUP)) {
        KernelInternals.cleanLog(latest, engine);
      }
    } catch (IOException | KernelEngineException e) {
      LOG.warn("The expired log of {} could not be deleted.", latest.getPath(), e);
    }
    if (KernelInternals.checkpointVersion(latest) < latest.getVersion()) {
      writeCheckpoint(latest);
    }
    lastCheckpoint = latest.getVersion();
    Optional<Snapshot.ChecksumWriteMode> checksum = latest.getStatistics().getChecksumWriteMode();
    if (checksum.isPresent()) {
      writeChecksum(latest, engine, checksum.get());
    }
    reloaded.set(locator.load().orElseThrow());
  }

  private void writeCheckpoint(Snapshot table) throws IOException {
    try {
      new CheckpointWriter(TableLayout.of(table))
          .write(
              locator.store(),
              table.getPath() + "/_delta_log",
              table.getVersion(),
              actions -> LogReplay.state(table, locator.store(), actions));
    } catch (CheckpointWriter.LossException e) {
      if (!warned) {
        warned = true;
        LOG.warn(
            "{} gets no checkpoint from this sink, because {}.", table.getPath(), e.getMessage());
      }
    }
  }

  /** Kernel can fail to list a small table's files in a checksum if some have deletion vectors. */
  private static void writeChecksum(Snapshot table, Engine engine, Snapshot.ChecksumWriteMode mode)
      throws IOException {
    try {
      table.writeChecksum(engine, mode);
    } catch (KernelEngineException e) {
      LOG.debug(
          "Version {} of {} gets no checksum, which is optional.",
          table.getVersion(),
          table.getPath(),
          e);
    }
  }

  @Override
  public void close() {
    ExecutorUtils.gracefulShutdown(CLOSE_PATIENCE.toMillis(), TimeUnit.MILLISECONDS, thread);
  }
}
