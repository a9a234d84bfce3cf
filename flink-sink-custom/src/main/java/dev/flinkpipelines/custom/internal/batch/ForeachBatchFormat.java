package dev.flinkpipelines.custom.internal.batch;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.BatchSettings;
import dev.flinkpipelines.internal.commit.CommitProtocol;
import dev.flinkpipelines.internal.commit.Commits;
import dev.flinkpipelines.internal.commit.ShardedProtocol;
import dev.flinkpipelines.internal.flink.Transformations;
import dev.flinkpipelines.internal.flow.FlowIdentity;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.TypedFormat;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;

/** The format behind {@code foreachBatchSink}. */
public record ForeachBatchFormat<T>(Class<T> elementType, BatchHandler<T> handler)
    implements TypedFormat<T> {
  private static final Duration MAX_PACKING_DELAY = Duration.ofSeconds(1);

  @Override
  public String name() {
    return "foreach-batch";
  }

  @Override
  public boolean borrowsRows() {
    return true;
  }

  @Override
  public boolean reportsCommits() {
    return true;
  }

  @Override
  public List<ConfigOption<?>> options() {
    return List.of(
        BatchSettings.EVERY,
        BatchSettings.MAX_ROWS,
        BatchSettings.RETRIES,
        BatchSettings.TIMEOUT,
        BatchSettings.MAX_BACKLOG,
        BatchSettings.PARALLELISM,
        BatchSettings.KEY_BY,
        CommitProtocol.ALLOW_REWIND);
  }

  @Override
  public void checkOptions(SinkOptions options, Consumer<String> problems) {
    options.requirePositive(
        List.of(
            BatchSettings.EVERY,
            BatchSettings.MAX_ROWS,
            BatchSettings.TIMEOUT,
            BatchSettings.PARALLELISM),
        problems);
    if (options
        .find(BatchSettings.PARALLELISM)
        .filter(shards -> shards > ShardedProtocol.MAX_SHARDS)
        .isPresent()) {
      problems.accept("option 'parallelism' must be at most " + ShardedProtocol.MAX_SHARDS + ".");
    }
  }

  @Override
  public void checkFlow(FlowContext<?> flow, Consumer<String> problems) {
    TypedFormat.super.checkFlow(flow, problems);
    Sharding.check(flow, problems);
  }

  @Override
  public List<String> namedColumns(SinkOptions options) {
    return options.names(BatchSettings.KEY_BY);
  }

  @Override
  public Optional<String> refusesUpdates(FlowContext<?> flow) {
    return Optional.empty();
  }

  @Override
  public <E> Transformation<?> attach(FlowContext<E> untyped, DataStream<E> rows) {
    FlowContext<T> flow = typed(untyped);
    var protocol = new BatchProtocol<>(flow, handler, BatchStorage.of(flow), 0);

    long maxRows = flow.options().find(BatchSettings.MAX_ROWS).orElse(Long.MAX_VALUE);
    // A row waits first for its chunk and then for its batch, and the two share the interval.
    long every = flow.options().get(BatchSettings.EVERY).toMillis();
    long packingDelay = Math.max(1, Math.min(every / 5, MAX_PACKING_DELAY.toMillis()));

    SingleOutputStreamOperator<byte[]> chunks =
        typed(rows)
            .transform(
                flow.operatorName("pack"),
                Commits.messageType(),
                new Packer<>(flow, protocol.storage(), packingDelay))
            .uid(flow.uid("pack"));
    Transformations.follow(chunks.getTransformation(), rows.getTransformation());
    SingleOutputStreamOperator<byte[]> cuts =
        BatchCutter.window(
                chunks, protocol, FlowIdentity.of(flow).generation(), every - packingDelay, maxRows)
            .name(flow.operatorName("cut"))
            .uid(flow.uid("cut"))
            .forceNonParallel();
    // Shards share the subtasks that the job has anyway, so they never ask for another slot.
    int subtasks = Math.max(rows.getParallelism(), rows.getExecutionEnvironment().getParallelism());
    Commits.commitOtherShards(
        flow,
        cuts.getSideOutput(BatchCutter.OTHER_SHARDS),
        protocol,
        Math.clamp(subtasks, 1, Sharding.of(flow).shards()));
    return Commits.commit(flow, cuts, protocol);
  }
}
