package dev.flinkpipelines.delta.internal.source;

import dev.flinkpipelines.delta.internal.table.Failures;
import dev.flinkpipelines.delta.internal.table.TableAddress;
import dev.flinkpipelines.delta.internal.table.log.Engines;
import dev.flinkpipelines.delta.internal.table.log.Ownership;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.delta.internal.table.schema.SchemaMerge;
import dev.flinkpipelines.delta.internal.table.storage.TableStore;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.source.TableFeed;
import dev.flinkpipelines.spi.SinkOptions;
import io.delta.kernel.Snapshot;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.KernelException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/** The table that a source reads, as one process sees it. One thread at a time uses it. */
final class SourceTable implements Closeable {
  /** What ends each error after which no run can go on from the same state. */
  static final String START_ANEW =
      "Start without the source's state: in a pipeline, with fullRefresh(...).";

  private static final Duration WRITERS_POLL = Duration.ofMillis(100);

  private final SinkOptions options;
  private final TableLog log;
  private final @Nullable TableFeed feed;

  SourceTable(SinkOptions given, @Nullable TableFeed feed, ReadableConfig flinkSettings)
      throws IOException {
    this.feed = feed;
    this.options = ReadOptions.resolve(given);
    this.log =
        named(
            options,
            () ->
                new TableLog(
                    TableAddress.open(options, flinkSettings, Optional.empty(), false),
                    Optional.empty()));
  }

  SinkOptions options() {
    return options;
  }

  /** Returns null unless the table is the pipeline's own. */
  @Nullable TableFeed feed() {
    return feed;
  }

  /**
   * Waits until the flows into the pipeline's table have created or emptied it, and added their
   * columns.
   */
  void awaitWriters() throws IOException {
    try {
      while (feed != null
          && !feed.writers().isEmpty()
          && Ownership.ready(log, feed.claim())
              .filter(table ->
                  SchemaMerge.of(table.getSchema(), feed.claim().columns()).added().isEmpty())
              .isEmpty()) {
        Thread.sleep(WRITERS_POLL);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  TableStore store() {
    return log.store();
  }

  Engine engine() {
    return Engines.on(store());
  }

  /** Runs work on the table, and names the table in what no restart can cure. */
  <R> R named(SupplierWithException<R, IOException> work) throws IOException {
    return named(options, work);
  }

  private static <R> R named(SinkOptions options, SupplierWithException<R, IOException> work)
      throws IOException {
    try {
      return Failures.explained(work);
    } catch (PipelineException e) {
      throw named(options, e);
    }
  }

  static PipelineException named(SinkOptions options, PipelineException failure) {
    String table =
        options
            .find(TableAddress.PATH)
            .or(() -> options.find(TableAddress.TABLE_NAME))
            .map(name -> "the Delta table " + name)
            .orElse("a Delta table");
    return new PipelineException(
        "Cannot read " + table + ": " + failure.getMessage(), failure.getCause());
  }

  Snapshot latest() throws IOException {
    return log.latest()
        .orElseThrow(() ->
            new PipelineException(
                "it does not exist. Check its name, or start the job once the table has been"
                    + " created."));
  }

  /** Returns a version that the table has reached. */
  Snapshot at(long version) throws IOException {
    Snapshot latest = latest();
    try {
      return latest.getVersion() == version ? latest : log.at(version);
    } catch (KernelException | IOException e) {
      if (ExceptionUtils.findThrowable(e, KernelException.class).isEmpty()) {
        throw e;
      }
      throw new PipelineException(
          "its log no longer holds the snapshot of version %d. Read a later one, and raise delta.logRetentionDuration. %s"
              .formatted(version, START_ANEW),
          e);
    }
  }

  @Override
  public void close() throws IOException {
    log.close();
  }
}
