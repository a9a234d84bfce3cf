package dev.flinkpipelines.custom.internal.async;

import dev.flinkpipelines.custom.AsyncSink;
import dev.flinkpipelines.custom.internal.function.UserCode;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.failure.RetryLaterException;
import dev.flinkpipelines.internal.runtime.Retries;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends one subtask's rows in requests, until each is acknowledged. Only the task's thread uses it.
 */
final class Outbox<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Outbox.class);

  private final FlowContext<T> flow;
  private final AsyncSink.Sender<T> sender;
  private final Retries retries;
  private final MailboxExecutor mailbox;
  private final BiConsumer<T, RejectedRowException> rejects;
  private final int maxRows;
  private final int maxOpen;
  private final Duration linger;
  private final Duration timeout;

  /** A request stays open while it waits for its next attempt, which is the back-pressure. */
  private final Set<Request<T>> open = new LinkedHashSet<>();

  private final Deque<Request<T>> waiting = new ArrayDeque<>();
  private final Set<Request<T>> unweighed = new LinkedHashSet<>();
  private @Nullable Request<T> filling;
  private long weighedBytes;
  private long quietUntilNanos = System.nanoTime();
  private long acknowledged;

  /** Rows that go together. */
  static final class Request<T> {
    final List<T> rows;
    final long sinceNanos;

    /** The rows as a checkpoint keeps them, once one has had to. */
    byte @Nullable [] stored;

    private int weight;
    private OptionalLong firstFailureNanos = OptionalLong.empty();

    Request(List<T> rows, long sinceNanos) {
      this.rows = rows;
      this.sinceNanos = sinceNanos;
    }
  }

  Outbox(
      FlowContext<T> flow,
      AsyncSink.Sender<T> sender,
      RuntimeContext task,
      MailboxExecutor mailbox,
      BiConsumer<T, RejectedRowException> rejects) {
    SinkOptions options = flow.resolveOptions();
    this.flow = flow;
    this.sender = sender;
    this.retries = Retries.of(task, options.find(AsyncOptions.ATTEMPTS));
    this.mailbox = mailbox;
    this.rejects = rejects;
    this.maxRows = options.get(AsyncOptions.MAX_BATCH_SIZE);
    this.maxOpen = options.get(AsyncOptions.MAX_IN_FLIGHT);
    this.linger = options.get(AsyncOptions.LINGER);
    this.timeout = options.get(AsyncOptions.TIMEOUT);
  }

  /** Returns whether the row has filled a request. */
  boolean add(T row) {
    if (filling == null) {
      filling = new Request<>(new ArrayList<>(), System.nanoTime());
      later(linger, this::dispatch);
    }
    filling.rows.add(row);
    boolean isFull = filling.rows.size() >= maxRows;
    if (isFull) {
      seal();
    }
    return isFull;
  }

  /** Lets the rows so far go without waiting for more. */
  void seal() {
    if (filling != null) {
      waiting.add(filling);
      unweighed.add(filling);
      filling = null;
    }
    dispatch();
  }

  /** Returns the sealed requests that are not acknowledged. */
  Stream<Request<T>> unsent() {
    return Stream.concat(open.stream(), waiting.stream());
  }

  /** Returns the size of the {@link #unsent} requests. Each is weighed once. */
  long unsentBytes(ToIntFunction<Request<T>> scale) {
    for (Request<T> request : unweighed) {
      request.weight = scale.applyAsInt(request);
      weighedBytes += request.weight;
    }
    unweighed.clear();
    return weighedBytes;
  }

  boolean isEmpty() {
    return open.isEmpty() && waiting.isEmpty() && filling == null;
  }

  boolean isQueueing() {
    return waiting.size() > 1;
  }

  /** Returns how long the oldest open request's rows have waited. */
  Duration lag() {
    long now = System.nanoTime();
    return Duration.ofNanos(
        open.stream().mapToLong(request -> now - request.sinceNanos).max().orElse(0));
  }

  /** Returns how long the oldest open request has been failing. A slow one is not. */
  Duration outage() {
    long now = System.nanoTime();
    return Duration.ofNanos(
        open.stream()
            .mapToLong(request -> now - request.firstFailureNanos.orElse(now))
            .max()
            .orElse(0));
  }

  /** Returns the rows that were acknowledged since the last call. */
  long takeAcknowledged() {
    long rows = acknowledged;
    acknowledged = 0;
    return rows;
  }

  /** Runs work on the task's thread. Flink's own timers are off once the input has ended. */
  void later(Duration delay, ThrowingRunnable<Exception> work) {
    CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS, Runnable::run)
        .execute(() -> post(work));
  }

  private void post(ThrowingRunnable<Exception> work) {
    try {
      mailbox.execute(work, "Requests of " + flow);
    } catch (RejectedExecutionException ended) {
      // The task is gone, and its successor has the rows.
    }
  }

  private void dispatch() {
    while (open.size() < maxOpen && !waiting.isEmpty()) {
      Request<T> request = waiting.remove();
      open.add(request);
      send(request, retries.begin());
    }
    if (open.size() < maxOpen
        && filling != null
        && System.nanoTime() - filling.sinceNanos >= linger.toNanos()) {
      seal();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to the mailbox.
  private void send(Request<T> request, Retries.Series attempts) {
    long quiet = quietUntilNanos - System.nanoTime();
    if (quiet > 0) {
      later(Duration.ofNanos(quiet), () -> send(request, attempts));
      return;
    }
    CompletableFuture<?> sent;
    try {
      sent = UserCode.call(() -> sender.send(Collections.unmodifiableList(request.rows)).copy());
    } catch (Exception e) {
      sent = CompletableFuture.failedFuture(e);
    }
    sent.orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .whenComplete((_, failure) -> post(() -> settle(request, attempts, failure)));
  }

  private void settle(Request<T> request, Retries.Series attempts, @Nullable Throwable failure) {
    List<T> rows = request.rows;
    Optional<RejectedRowException> rejection =
        ExceptionUtils.findThrowable(failure, RejectedRowException.class);
    if (failure == null) {
      acknowledged += rows.size();
    } else if (rejection.isEmpty()) {
      retry(request, attempts, ExceptionUtils.stripCompletionException(failure));
      return;
    } else if (rows.size() == 1) {
      rejects.accept(rows.getFirst(), rejection.get());
    } else {
      int half = rows.size() / 2;
      for (List<T> part : List.of(rows.subList(half, rows.size()), rows.subList(0, half))) {
        waiting.addFirst(new Request<>(part, request.sinceNanos));
        unweighed.add(waiting.getFirst());
      }
    }
    open.remove(request);
    unweighed.remove(request);
    weighedBytes -= request.weight;
    dispatch();
  }

  private void retry(Request<T> request, Retries.Series attempts, Throwable failure) {
    request.firstFailureNanos =
        OptionalLong.of(request.firstFailureNanos.orElseGet(System::nanoTime));
    Duration pause;
    try {
      pause = attempts.pauseAfter(failure, "a request of " + request.rows.size() + " rows failed");
    } catch (PipelineException e) {
      throw flow.blame(e);
    }
    if (ExceptionUtils.findThrowable(failure, RetryLaterException.class).isPresent()) {
      long now = System.nanoTime();
      quietUntilNanos = now + Math.max(quietUntilNanos - now, pause.toNanos());
    } else {
      LOG.warn(
          "A request of flow '{}' failed, and is sent again in {}: {}",
          flow.flow(),
          pause,
          failure.toString());
    }
    later(pause, () -> send(request, attempts));
  }
}
