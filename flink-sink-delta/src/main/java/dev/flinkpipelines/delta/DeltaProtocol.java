package dev.flinkpipelines.delta;

import dev.flinkpipelines.commit.EpochTarget;
import dev.flinkpipelines.commit.MessageWriter;
import dev.flinkpipelines.commit.WriteProtocol;
import dev.flinkpipelines.delta.log.DataFile;
import dev.flinkpipelines.delta.log.TableLog;
import dev.flinkpipelines.delta.rewrite.Compactor;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkOptions;
import java.io.IOException;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.IOUtils;

/** Writers stage Parquet files, and the commit adds them to the log. */
record DeltaProtocol<T>(FlowContext<T> flow) implements WriteProtocol<T, StagedFiles> {
  @Override
  public SimpleVersionedSerializer<StagedFiles> serializer() {
    return new StagedFiles.Serializer();
  }

  @Override
  public long rowsIn(StagedFiles staged) {
    return staged.files().stream().mapToLong(DataFile::rows).sum();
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
        DeltaOptions.openLog(options, task),
        options.find(DeltaOptions.AUTO_COMPACT),
        new Compactor(() -> DeltaOptions.openLog(options, task), DeltaOptions.limits(options)),
        DeltaOptions.limits(options));
  }
}
