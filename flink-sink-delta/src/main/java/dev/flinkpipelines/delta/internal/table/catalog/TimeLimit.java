package dev.flinkpipelines.delta.internal.table.catalog;

import java.io.InterruptedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Bounds calls to Unity Catalog's clients, which would wait for an answer for ever. */
record TimeLimit(Duration limit) {
  /** Throws what the work throws. */
  <R> R call(Callable<R> work) throws Exception {
    var task = new FutureTask<>(work);
    Thread.ofVirtual().name("unity-catalog").start(task);
    try {
      return task.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw new HttpTimeoutException("no answer within the option 'catalog.timeout'");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } catch (ExecutionException e) {
      Throwable failure =
          e.getCause() instanceof InvocationTargetException invoked
              ? invoked.getCause()
              : e.getCause();
      throw failure instanceof Exception exception ? exception : e;
    } finally {
      task.cancel(true);
    }
  }

  /** Bounds each method of a client. They must all declare {@link IOException}. */
  <T> T around(Class<T> type, T client) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (_, method, arguments) -> call(() -> method.invoke(client, arguments))));
  }
}
