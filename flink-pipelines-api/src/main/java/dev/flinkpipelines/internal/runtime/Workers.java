package dev.flinkpipelines.internal.runtime;

import java.util.Locale;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The threads that all flows in a JVM share. Work may wait only for work of a kind that is listed
 * after its own, so that no pool waits for itself. Idle threads end.
 */
@SuppressWarnings("ImmutableEnumChecker")
public enum Workers {
  /**
   * Commits that call the user's code, which may wait out an outage. Each that is under way has a
   * thread.
   */
  WAITING(Integer.MAX_VALUE),
  COMMITS(4 * cores()),
  /** Each holds whole row groups in memory. */
  COMPACTION(Math.clamp(Runtime.getRuntime().maxMemory() >> 30, 1, Math.ceilDiv(cores(), 2))),
  /** Builds the indexes of upserts, which no commit waits for. */
  INDEXING(Math.ceilDiv(cores(), 2)),
  READING(4 * cores()),
  UPKEEP(cores()),
  ENCODING(cores()),
  STORAGE(4 * cores());

  private static final int IDLE_SECONDS = 2;

  private final Executor pool;

  Workers(int threads) {
    boolean isBounded = threads < Integer.MAX_VALUE;
    var executor =
        new ThreadPoolExecutor(
            isBounded ? threads : 0,
            threads,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            isBounded ? new LinkedBlockingQueue<>() : new SynchronousQueue<>(),
            Thread.ofPlatform()
                .daemon()
                .inheritInheritableThreadLocals(false)
                .name("pipelines-" + name().toLowerCase(Locale.ROOT) + "-", 1)
                .factory());
    executor.allowCoreThreadTimeOut(true);
    pool = executor;
  }

  private static int cores() {
    return Math.max(2, Runtime.getRuntime().availableProcessors());
  }

  /** Returns what runs its tasks on these threads one after the other, as one thread would. */
  public ExecutorService lane(String name) {
    return new Lane(name, pool);
  }
}
