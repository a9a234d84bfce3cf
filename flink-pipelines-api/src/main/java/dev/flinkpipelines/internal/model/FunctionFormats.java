package dev.flinkpipelines.internal.model;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.RowWriter;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.spi.SinkFormat;
import java.util.ServiceLoader;

/** How {@code flink-sink-custom} lends its formats to the DSL. */
public interface FunctionFormats {
  <T> SinkFormat foreachBatch(Class<T> type, BatchHandler<T> handler);

  <T> SinkFormat foreach(Class<T> type, RowWriter<T> writer);

  static FunctionFormats load() {
    return ServiceLoader.load(FunctionFormats.class)
        .findFirst()
        .orElseThrow(() ->
            new PipelineException(
                "foreach sinks are not on the class path. Add"
                    + " dev.flinkpipelines:flink-sink-custom, and merge META-INF/services when"
                    + " you shade the JAR."));
  }
}
