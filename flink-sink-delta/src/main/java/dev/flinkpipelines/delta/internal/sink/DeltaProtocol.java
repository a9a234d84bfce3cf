package dev.flinkpipelines.delta.internal.sink;

import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.delta.internal.table.Failures;
import dev.flinkpipelines.delta.internal.table.log.DataFile;
import dev.flinkpipelines.delta.internal.table.log.TableLog;
import dev.flinkpipelines.internal.commit.Backlog;
import dev.flinkpipelines.internal.commit.EpochTarget;
import dev.flinkpipelines.internal.commit.WriteProtocol;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import java.time.Duration;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.IOUtils;

/** Writers stage Parquet files, and the commit adds them to the log. */
record DeltaProtocol<T>(FlowContext<T> flow) implements WriteProtocol<T, StagedFiles> {
  private static final Duration MAX_LAG = Duration.ofSeconds(10);

  @Override
  public SimpleVersionedSerializer<StagedFiles> serializer() {
    return new StagedFiles.Serializer();
  }

  @Override
  public long rowsIn(StagedFiles staged) {
    return staged.files().stream().mapToLong(DataFile::rows).sum();
  }

  /** Epochs that an earlier program left may have been written for other keys or columns. */
  @Override
  public boolean canMerge(StagedFiles earlier, StagedFiles later) {
    return earlier.withoutFiles().equals(later.withoutFiles());
  }

  @Override
  public Backlog.Limit backlogLimit(SinkOptions options) {
    return new Backlog.Limit(Backlog.Limit.STATE_BYTES, MAX_LAG);
  }

  @Override
  public MessageWriter<T, StagedFiles> openWriter(SinkOptions options, RuntimeContext task)
      throws IOException {
    TableLog log = DeltaOptions.openLog(options, task);
    try {
      return Failures.explained(() -> new DeltaWriter<>(flow, options, log, task));
    } catch (IOException | RuntimeException e) {
      IOUtils.closeQuietly(log);
      throw e;
    }
  }

  @Override
  public EpochTarget<StagedFiles> openTarget(SinkOptions options, RuntimeContext task)
      throws IOException {
    return new DeltaTarget(
        SharedTable.acquire(flow, options, task),
        flow,
        options.find(DeltaOptions.AUTO_COMPACT),
        DeltaOptions.limits(options));
  }
}
