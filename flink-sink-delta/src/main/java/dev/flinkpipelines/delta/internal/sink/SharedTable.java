package dev.flinkpipelines.delta.internal.sink;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.delta.internal.sink.rewrite.Compactor;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.internal.flink.TaskSettings;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/**
 * One table's log and compactor, for all of a job's flows that commit to it from this JVM. They
 * take turns, where with a log each they would race for every version and reload it after each
 * loss.
 */
final class SharedTable {
  private static final Map<Key, SharedTable> OPEN = new HashMap<>();

  private final Key key;
  private final Lock turn = new ReentrantLock(true);
  private final Compactor compactor;
  private volatile @Nullable TableLog log;

  /** Guarded by {@link #OPEN}. */
  private int users;

  /** Flink gives each job a class loader of its own. */
  private record Key(ClassLoader job, SinkOptions options) {}

  private SharedTable(Key key, Compactor compactor) {
    this.key = key;
    this.compactor = compactor;
  }

  /** Returns the table, which the caller must {@link #release}. */
  static SharedTable acquire(FlowContext<?> flow, SinkOptions options, RuntimeContext task)
      throws IOException {
    Configuration settings = TaskSettings.of(task);
    SharedTable table;
    synchronized (OPEN) {
      table =
          OPEN.computeIfAbsent(
              new Key(task.getUserCodeClassLoader(), options),
              key ->
                  new SharedTable(
                      key,
                      new Compactor(
                          () ->
                              DeltaOptions.openLog(options, settings)
                                  .signedBy(FlowIdentity.of(flow).pipeline(), flow.flow()),
                          DeltaOptions.limits(options))));
      table.users++;
    }
    try {
      return table.inTurn(() -> {
        table.log = table.log == null ? DeltaOptions.openLog(options, settings) : table.log;
        return table;
      });
    } catch (IOException | RuntimeException e) {
      IOUtils.closeQuietly(table::release);
      throw e;
    }
  }

  TableLog log() {
    return requireNonNull(log);
  }

  Compactor compactor() {
    return compactor;
  }

  /** Runs work while no other flow uses the log or the compactor. */
  <R> R inTurn(SupplierWithException<R, IOException> work) throws IOException {
    try {
      turn.lockInterruptibly();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    try {
      return work.get();
    } finally {
      turn.unlock();
    }
  }

  void release() throws IOException {
    synchronized (OPEN) {
      if (--users > 0) {
        return;
      }
      OPEN.remove(key);
    }
    try (TableLog _ = log) {
      compactor.close();
    }
  }
}
