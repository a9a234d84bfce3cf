package dev.flinkpipelines.internal.source;

import java.util.Set;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.watermark.WatermarkDeclaration;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.operators.OutputTypeConfigurable;

/** A source that has the state of another, and passes on all that is not overridden. */
public abstract class ForwardingSource<T, S extends SourceSplit, C>
    implements Source<T, S, C>, OutputTypeConfigurable<T> {
  private static final long serialVersionUID = 1L;

  protected final Source<T, S, C> source;

  protected ForwardingSource(Source<T, S, C> source) {
    this.source = source;
  }

  @Override
  public Boundedness getBoundedness() {
    return source.getBoundedness();
  }

  @Override
  public SourceReader<T, S> createReader(SourceReaderContext context) throws Exception {
    return source.createReader(context);
  }

  @Override
  public SimpleVersionedSerializer<S> getSplitSerializer() {
    return source.getSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<C> getEnumeratorCheckpointSerializer() {
    return source.getEnumeratorCheckpointSerializer();
  }

  @Override
  public Set<? extends WatermarkDeclaration> declareWatermarks() {
    return source.declareWatermarks();
  }

  @Override
  @SuppressWarnings("unchecked") // A source is configured with its own type.
  public void setOutputType(TypeInformation<T> type, ExecutionConfig settings) {
    if (source instanceof OutputTypeConfigurable<?> configurable) {
      ((OutputTypeConfigurable<T>) configurable).setOutputType(type, settings);
    }
  }
}
