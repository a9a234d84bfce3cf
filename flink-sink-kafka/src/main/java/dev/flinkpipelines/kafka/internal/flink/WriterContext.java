package dev.flinkpipelines.kafka.internal.flink;

import dev.flinkpipelines.kafka.internal.producer.KafkaErrors;
import java.util.OptionalLong;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.api.common.operators.ProcessingTimeService;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.util.SimpleUserCodeClassLoader;
import org.apache.flink.util.UserCodeClassLoader;
import org.apache.flink.util.concurrent.NeverCompleteFuture;
import org.apache.flink.util.function.ThrowingRunnable;

/** The context that Flink's Kafka writer runs in. */
public record WriterContext(
    JobInfo getJobInfo,
    TaskInfo getTaskInfo,
    OptionalLong getRestoredCheckpointId,
    UserCodeClassLoader getUserCodeClassLoader,
    MailboxExecutor getMailboxExecutor,
    ProcessingTimeService getProcessingTimeService,
    SinkWriterMetricGroup metricGroup)
    implements WriterInitContext, SerializationSchema.InitializationContext {

  /**
   * A failed send is thrown from the mailbox, past our writer, so it is explained on its way there.
   */
  static WriterContext inTask(WriterInitContext task, KafkaErrors errors) {
    MailboxExecutor mailbox = task.getMailboxExecutor();
    return new WriterContext(
        task.getJobInfo(),
        task.getTaskInfo(),
        task.getRestoredCheckpointId(),
        task.getUserCodeClassLoader(),
        new Mailbox(mail ->
            mailbox.execute(
                () -> {
                  try {
                    mail.run();
                  } catch (Exception e) {
                    throw errors.explain(e);
                  }
                },
                "Kafka send result")),
        task.getProcessingTimeService(),
        task.metricGroup());
  }

  /**
   * A batch handler has no mailbox or timers. A failed send shows at the flush that ends a batch.
   */
  public static WriterContext inHandler(RuntimeContext task) {
    var noTimers =
        new ProcessingTimeService() {
          @Override
          public long getCurrentProcessingTime() {
            return System.currentTimeMillis();
          }

          @Override
          public ScheduledFuture<?> registerTimer(long time, ProcessingTimeCallback target) {
            return new NeverCompleteFuture(0);
          }
        };
    return new WriterContext(
        task.getJobInfo(),
        task.getTaskInfo(),
        OptionalLong.empty(),
        SimpleUserCodeClassLoader.create(task.getUserCodeClassLoader()),
        new Mailbox(mail -> {}),
        noTimers,
        UnregisteredMetricsGroup.createSinkWriterMetricGroup());
  }

  @Override
  public SerializationSchema.InitializationContext asSerializationSchemaInitializationContext() {
    return this;
  }

  @Override
  public MetricGroup getMetricGroup() {
    return metricGroup.addGroup("user");
  }

  @Override
  public boolean isObjectReuseEnabled() {
    return false;
  }

  @Override
  public <I> TypeSerializer<I> createInputSerializer() {
    throw new UnsupportedOperationException("Records are not a stream's elements");
  }

  private record Mailbox(Consumer<ThrowingRunnable<? extends Exception>> post)
      implements MailboxExecutor {
    @Override
    public void execute(
        MailOptions options,
        ThrowingRunnable<? extends Exception> mail,
        String format,
        Object... arguments) {
      post.accept(mail);
    }

    @Override
    public void yield() {
      throw new UnsupportedOperationException("Flink's Kafka writer only posts mail");
    }

    @Override
    public boolean tryYield() {
      return false;
    }

    @Override
    public boolean shouldInterrupt() {
      return false;
    }
  }
}
