package dev.flinkpipelines.spi;

import dev.flinkpipelines.failure.PipelineException;
import java.io.Serializable;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;

/**
 * A kind of sink. Formats are found by {@link ServiceLoader}, registered with a pipeline, or
 * carried by a {@link SinkSpec}. An instance travels with the job and is shared between flows.
 *
 * <p>A problem is reported as a sentence that starts in lower case and says what to do. The
 * pipeline puts the names of the flow and sink before it. It must not quote a secret.
 */
public interface SinkFormat extends OptionRules, SinkCapabilities, Serializable {

  /** Reports why a flow's rows do not suit the sink. Runs before submission. */
  default void checkFlow(FlowContext<?> flow, Consumer<String> problems) {}

  /**
   * Opens the reader of a row's key as the target will hold it. Rows are shuffled, and changes are
   * matched, by that. It is called in the job, in tasks before the writers and while those start.
   *
   * @param settings Flink's, of the cluster and the job
   */
  default KeyReader openKeyReader(FlowContext<?> flow, Configuration settings) throws Exception {
    return KeyReader.of(flow.rowMapper().type(), routing(flow).key());
  }

  /** Opens the check for a flow that quarantines the rows its sink cannot take. */
  default <T> RowCheck<T> openRowCheck(FlowContext<T> flow, RuntimeContext task) throws Exception {
    return row -> {};
  }

  /** Adds the operators that write one flow, with uids from the context, and returns the last. */
  <T> Transformation<?> attach(FlowContext<T> flow, DataStream<T> rows);

  /** Opens a writer for use inside a foreach-batch handler. */
  default <T> BatchWriter<T> openBatchWriter(FlowContext<T> flow, RuntimeContext task)
      throws Exception {
    throw new PipelineException("format '" + name() + "' cannot be written from a batch handler.");
  }
}
