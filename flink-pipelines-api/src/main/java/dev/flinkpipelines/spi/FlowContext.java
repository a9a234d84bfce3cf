package dev.flinkpipelines.spi;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.row.RowMapper;
import java.io.Serializable;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.jspecify.annotations.Nullable;

/**
 * One flow into one sink, as its format sees it. It travels with the job. Only the pipeline
 * implements it.
 */
public interface FlowContext<T> extends Serializable {
  /** Returns the flow's name. */
  String flow();

  /** Returns the sink's name. */
  String sink();

  SinkFormat format();

  /** Returns the sink's options, with references not yet resolved. */
  SinkOptions options();

  /** Resolves references and checks the options again. Call it in the job, never in the client. */
  SinkOptions resolveOptions();

  /** Returns the type of the stream's elements. */
  TypeInformation<T> type();

  /** Returns whether the stream is a changelog. */
  boolean updates();

  /** Returns a new mapper from the stream's elements to rows. */
  RowMapper<T> rowMapper();

  /** Returns a uid for an operator whose state a full refresh discards. */
  String uid(String role);

  /** Returns a uid for an operator that holds commits, which a full refresh must still make. */
  String sinkUid(String role);

  /** Returns an operator's name for Flink's web UI and metrics. */
  String operatorName(String role);

  /** Puts the names of the flow and sink before a problem. */
  String describe(String problem);

  /** Returns an exception that fails the job for good. */
  PipelineException fail(String problem, @Nullable Throwable cause);

  /**
   * Names the flow and sink in a failure. A {@link PipelineException} among its causes still fails
   * the job for good; anything else lets Flink restart.
   */
  RuntimeException blame(Throwable failure);
}
