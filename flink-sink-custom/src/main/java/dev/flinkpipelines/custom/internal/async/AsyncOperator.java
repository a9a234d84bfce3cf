package dev.flinkpipelines.custom.internal.async;

import dev.flinkpipelines.custom.AsyncSink;
import dev.flinkpipelines.custom.internal.batch.ChunkHeader;
import dev.flinkpipelines.custom.internal.function.UserCode;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.internal.commit.SendMetrics;
import dev.flinkpipelines.internal.events.RejectingOperator;
import dev.flinkpipelines.internal.flink.Barrier;
import dev.flinkpipelines.internal.runtime.BackgroundWork;
import dev.flinkpipelines.internal.runtime.EndOfInput;
import dev.flinkpipelines.internal.runtime.MemoryShare;
import dev.flinkpipelines.internal.runtime.Pause;
import dev.flinkpipelines.internal.runtime.Workers;
import dev.flinkpipelines.spi.CommitProgress;
import dev.flinkpipelines.spi.FlowContext;
import java.io.IOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;

/**
 * Runs an {@link AsyncSink.Sender}. While the destination keeps up, rows and barriers wait for it.
 * Once it lags they go on, and the unsent rows go into checkpoints, so that other flows can commit.
 */
public final class AsyncOperator<T> extends RejectingOperator<T, Void>
    implements OneInputStreamOperator<T, Void>, BoundedOneInput {
  private static final long serialVersionUID = 1L;
  private static final Duration LAGGING = Duration.ofSeconds(3);
  private static final Duration TICK = Duration.ofMillis(100);

  /** A paused flow still takes the rows ahead of each barrier, but not past this many backlogs. */
  private static final int HARD_LIMIT = 2;

  /** Unsent rows are on the heap as objects, as bytes, and in the copy that a checkpoint makes. */
  private static final int COPIES = 3;

  private final FlowContext<T> flow;
  private final AsyncSink.Sender<T> sender;

  private transient ListState<byte[]> state;
  private transient StoredRows<T> storedRows;
  private transient MailboxExecutor mailbox;
  private transient Outbox<T> outbox;
  private transient Pause pause;
  private transient EndOfInput end;
  private transient CommitProgress progress;
  private transient BackgroundWork reports;
  private transient SendMetrics sent;
  private transient MemoryShare memory;
  private transient long maxBacklog;
  private transient boolean inputEnded;
  private transient boolean isStopped;
  private transient boolean looksAtNextRow;
  private transient boolean isTicking;

  public AsyncOperator(FlowContext<T> flow, AsyncSink.Sender<T> sender) {
    super(flow);
    this.flow = flow;
    this.sender = sender;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    super.initializeState(context);
    state =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>("unsent", BytePrimitiveArraySerializer.INSTANCE));
  }

  @Override
  public void open() {
    RuntimeContext task = getRuntimeContext();
    storedRows =
        new StoredRows<>(
            new ChunkHeader<>(task.createSerializer(flow.type()), flow), getUserCodeClassloader());
    mailbox = mailbox();
    pause = new Pause(task);
    end = new EndOfInput();
    memory = new MemoryShare();
    progress = new CommitProgress(flow, getMetricGroup());
    sent = SendMetrics.in(getMetricGroup());
    try {
      maxBacklog = flow.resolveOptions().get(AsyncOptions.MAX_BACKLOG).getBytes();
      outbox = new Outbox<>(flow, sender, task, mailbox, this::reject);
      UserCode.run(sender::open);
      reports = new BackgroundWork("record-" + flow.flow(), Workers.STORAGE, task(), flow::blame);
      for (byte[] stored : state.get()) {
        storedRows.decode(stored).forEach(outbox::add);
      }
    } catch (Exception e) {
      throw flow.blame(e);
    }
  }

  @Override
  public void processElement(StreamRecord<T> element) throws InterruptedException {
    T row =
        getExecutionConfig().isObjectReuseEnabled()
            ? storedRows.header().serializer().copy(element.getValue())
            : element.getValue();
    sent.records().inc();
    if (outbox.add(row) || looksAtNextRow) {
      looksAtNextRow = false;
      waitWhile(mailbox, this::isFull);
    }
  }

  /** Requests overtake each other, so a row has no position. */
  private void reject(T row, RejectedRowException reason) {
    sent.errors().inc();
    rejects.divert(row, reason, () -> "", output);
    countRejectBySink();
  }

  /** A backlog builds up only in an outage, or to let a barrier past a destination that lags. */
  private boolean isFull() {
    if (!isLagging()) {
      memory.hold(0);
      return outbox.isQueueing();
    }
    return isOverBacklog() || (outbox.isQueueing() && !isDown() && pause.mayKeepWaiting());
  }

  private boolean isDown() {
    return outbox.outage().compareTo(LAGGING) > 0;
  }

  private boolean isLagging() {
    return outbox.lag().compareTo(LAGGING) > 0;
  }

  private boolean isOverBacklog() {
    long bytes = outbox.unsentBytes(request -> stored(request).length);
    memory.hold(COPIES * bytes);
    long limit =
        flow.options().has(AsyncOptions.MAX_BACKLOG)
            ? maxBacklog
            : Math.min(maxBacklog, memory.equalPart() / (COPIES * HARD_LIMIT));
    return bytes > limit && (pause.mayKeepWaiting() || bytes / HARD_LIMIT > limit);
  }

  private byte[] stored(Outbox.Request<T> request) {
    try {
      request.stored = request.stored == null ? storedRows.encode(request.rows) : request.stored;
      return request.stored;
    } catch (IOException | RuntimeException e) {
      throw flow.fail("Flink cannot serialize a row: " + e, e);
    }
  }

  /** Serves a mailbox. A tick makes sure of a new look, since time alone can end the condition. */
  private void waitWhile(MailboxExecutor served, BooleanSupplier condition)
      throws InterruptedException {
    while (condition.getAsBoolean()) {
      if (!isTicking) {
        isTicking = true;
        outbox.later(TICK, () -> isTicking = false);
      }
      served.yield();
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
    outbox.seal();
    boolean isStopping = !inputEnded && isStopping();
    try {
      waitWhile(mailbox, () -> !outbox.isEmpty() && !(isStopping ? isDown() : isLagging()));
    } catch (RuntimeException e) {
      // Flink may only decline the checkpoint and go on, and the request would stay open for good.
      task().fail(e);
      throw e;
    }
    super.prepareSnapshotPreBarrier(checkpointId);
    pause.barrierPassed();
    looksAtNextRow = true;
  }

  @Override
  protected void beforeSnapshot(Barrier barrier) throws Exception {
    end.snapshot(barrier);
    state.update(outbox.unsent().map(this::stored).toList());
  }

  /** A row can be quarantined only before the operator has finished. */
  @Override
  public void endInput() throws InterruptedException {
    end.inputEnded();
    inputEnded = true;
    outbox.seal();
    waitWhile(mailbox, () -> rejects.isQuarantined() && !outbox.isEmpty());
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    isStopped |= end.isStoppedBy(checkpointId);
    boolean isEnd = end.isReachedBy(checkpointId);
    if (isEnd || isStopped) {
      // This mailbox also has the checkpoints, which the other flows need meanwhile.
      waitWhile(task().checkpointMailbox(), () -> !outbox.isEmpty() && !(isStopped && isDown()));
    }
    boolean isLast = isEnd && outbox.isEmpty();
    long rows = outbox.takeAcknowledged();
    reports.submit(() -> {
      if (rows > 0) {
        progress.committed(checkpointId, rows);
      }
      if (isLast) {
        progress.ended(checkpointId, getRuntimeContext().getTaskInfo());
      }
    });
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(memory, reports, this::closeSender, super::close);
  }

  private void closeSender() {
    if (reports == null) {
      return;
    }
    try {
      sender.close();
    } catch (Exception e) {
      throw flow.blame(e);
    }
    if (!outbox.isEmpty() && !task().isCancelledOrFailing()) {
      throw flow.fail(
          "its destination is down, and the job is stopping. Its savepoint holds the pending rows,"
              + " and the next run delivers them.",
          null);
    }
  }
}
