package dev.flinkpipelines.internal.operator;

import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.util.TimeUtils;

/**
 * Restarts a task whose rows would expire in the target before a checkpoint lets them be committed.
 * A checkpoint that completed after that would move the sources past rows that are gone.
 */
final class ExpiryWatch implements AutoCloseable {
  private final Duration patience;
  private final Consumer<IOException> restart;

  /** By the last barrier before them, the alarms of rows that no complete checkpoint holds. */
  private final NavigableMap<Long, CompletableFuture<Boolean>> alarms = new TreeMap<>();

  private long lastBarrier;

  ExpiryWatch(Duration lifetime, Duration checkpointInterval, Consumer<IOException> restart) {
    Duration margin =
        Collections.min(
            List.of(lifetime.dividedBy(10), lifetime.minus(checkpointInterval).dividedBy(2)));
    this.patience = lifetime.minus(margin);
    this.restart = restart;
  }

  /** The alarm rings on another thread, since the task's own may be the one that is stuck. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void firstRowAfterBarrier() {
    var alarm =
        new CompletableFuture<Boolean>()
            .completeOnTimeout(true, patience.toMillis(), TimeUnit.MILLISECONDS);
    alarms.put(lastBarrier, alarm);
    alarm.thenAccept(rings -> {
      if (rings) {
        restart.accept(
            new IOException(
                "no checkpoint has completed for %s, so its transaction is about to expire. The job restarts to send the rows again."
                    .formatted(TimeUtils.formatWithHighestUnit(patience))));
      }
    });
  }

  void barrier(long checkpoint) {
    lastBarrier = checkpoint;
  }

  void completed(long checkpoint) {
    Map<Long, CompletableFuture<Boolean>> covered = alarms.headMap(checkpoint);
    covered.values().forEach(alarm -> alarm.complete(false));
    covered.clear();
  }

  @Override
  public void close() {
    completed(Long.MAX_VALUE);
  }
}
