package dev.flinkpipelines.internal.runtime;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs tasks in order on borrowed threads, with the class loader of the thread that made it. */
final class Lane extends AbstractExecutorService {
  private final String name;
  private final Executor pool;
  private final @Nullable ClassLoader classes = Thread.currentThread().getContextClassLoader();
  private final Deque<Runnable> queue = new ArrayDeque<>();
  private boolean isScheduled;
  private boolean isShutdown;
  private @Nullable Thread runner;

  Lane(String name, Executor pool) {
    this.name = name;
    this.pool = pool;
  }

  @Override
  public synchronized void execute(Runnable task) {
    if (isShutdown) {
      throw new RejectedExecutionException(name + " is closed");
    }
    queue.add(task);
    if (!isScheduled) {
      isScheduled = true;
      pool.execute(this::runNext);
    }
  }

  /** After each task the lane goes to the back of the pool's queue, so that all get their turn. */
  private void runNext() {
    Thread thread = Thread.currentThread();
    String ownName = thread.getName();
    Runnable task;
    synchronized (this) {
      task = queue.poll();
      runner = thread;
    }
    try {
      thread.setName(ownName + " " + name);
      thread.setContextClassLoader(classes);
      if (task != null) {
        task.run();
      }
    } finally {
      thread.setContextClassLoader(Lane.class.getClassLoader());
      thread.setName(ownName);
      finishTask();
    }
  }

  /** The pool clears an interrupt that was meant for the task before it begins the next. */
  private synchronized void finishTask() {
    runner = null;
    isScheduled = !queue.isEmpty();
    if (isScheduled) {
      pool.execute(this::runNext);
    }
    notifyAll();
  }

  @Override
  public synchronized void shutdown() {
    isShutdown = true;
    notifyAll();
  }

  @Override
  public synchronized List<Runnable> shutdownNow() {
    List<Runnable> dropped = List.copyOf(queue);
    queue.clear();
    if (runner != null) {
      runner.interrupt();
    }
    shutdown();
    return dropped;
  }

  @Override
  public synchronized boolean isShutdown() {
    return isShutdown;
  }

  @Override
  public synchronized boolean isTerminated() {
    return isShutdown && runner == null && queue.isEmpty();
  }

  @Override
  public synchronized boolean awaitTermination(long timeout, TimeUnit unit)
      throws InterruptedException {
    long began = System.nanoTime();
    while (!isTerminated() && System.nanoTime() - began < unit.toNanos(timeout)) {
      TimeUnit.NANOSECONDS.timedWait(this, unit.toNanos(timeout) - (System.nanoTime() - began));
    }
    return isTerminated();
  }
}
