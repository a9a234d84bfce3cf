package dev.flinkpipelines.internal.source;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flink.Sources;
import java.util.Optional;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Stands for the source of one of the pipeline's tables, until the run is planned. */
public record TableRead<T>(String table, TypeInformation<T> type)
    implements Source<T, SourceSplit, Void> {
  /** Adds it to an environment. */
  public DataStream<T> open(StreamExecutionEnvironment env, WatermarkStrategy<T> watermarks) {
    return env.fromSource(this, watermarks, "Table " + table, type);
  }

  /** Returns the one that a step is, if it is one. */
  public static Optional<TableRead<?>> of(Transformation<?> step) {
    return Sources.of(step)
        .filter(TableRead.class::isInstance)
        .map(source -> (TableRead<?>) source);
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<T, SourceSplit> createReader(SourceReaderContext context) {
    throw unbound();
  }

  @Override
  public SplitEnumerator<SourceSplit, Void> createEnumerator(
      SplitEnumeratorContext<SourceSplit> context) {
    throw unbound();
  }

  @Override
  public SplitEnumerator<SourceSplit, Void> restoreEnumerator(
      SplitEnumeratorContext<SourceSplit> context, Void state) {
    throw unbound();
  }

  @Override
  public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
    throw unbound();
  }

  @Override
  public SimpleVersionedSerializer<Void> getEnumeratorCheckpointSerializer() {
    throw unbound();
  }

  private PipelineException unbound() {
    return new PipelineException(
        "Table '%s' can be read only as part of its pipeline. Use the stream before you run that."
            .formatted(table));
  }
}
