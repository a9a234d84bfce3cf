package dev.flinkpipelines.spi;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.row.RowMapper;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * One flow into one sink, as its format sees it. It travels with the job.
 *
 * @param flow the flow's name
 * @param sink the sink's name
 * @param options the sink's options, with references not yet resolved
 * @param type the type of the stream's elements
 * @param updates whether the stream is a changelog
 */
public record FlowContext<T>(
    String flow,
    String sink,
    SinkFormat format,
    SinkOptions options,
    TypeInformation<T> type,
    boolean updates,
    FlowIdentity identity,
    Formats formats)
    implements Serializable {

  /** Returns a new mapper from the stream's elements to rows. */
  public RowMapper<T> rowMapper() {
    return RowMapper.of(type);
  }

  /** Reports why the flow does not suit its sink. */
  public void check(Consumer<String> problems) {
    try {
      format.checkFlow(this, problems);
      if (updates
          && !Row.class.isAssignableFrom(type.getTypeClass())
          && !RowData.class.isAssignableFrom(type.getTypeClass())) {
        problems.accept("an update flow takes Row or RowData, since only those have a kind.");
      } else if (updates) {
        format.refusesUpdates(this).ifPresent(problems);
      }
    } catch (PipelineException e) {
      e.problems().forEach(problems);
    }
  }

  /** Fails the job over a row that an append flow cannot hold. */
  public void requireAdmissible(@Nullable T row) {
    if (row == null) {
      throw fail("the stream holds a null element.", null);
    } else if (!updates && RowMapper.kindOf(row) != RowKind.INSERT) {
      throw fail(
          "an append flow takes only inserts, but got a row of kind "
              + RowMapper.kindOf(row)
              + ". Use updateFlow(...) for a changelog.",
          null);
    }
  }

  /** Resolves references and checks the options again. Call it in the job, never in the client. */
  public SinkOptions resolveOptions() {
    List<String> problems = new ArrayList<>();
    SinkOptions resolved = options.resolve(format, problem -> problems.add(describe(problem)));
    PipelineException.throwIfAny(problems);
    return resolved;
  }

  /** Returns a uid for an operator whose state a full refresh discards. */
  public String uid(String role) {
    return identity.uidPrefix() + role;
  }

  /** Returns a uid for an operator that holds commits, which a full refresh must still make. */
  public String sinkUid(String role) {
    return identity.sinkUidPrefix() + role;
  }

  /** Returns an operator's name for Flink's web UI and metrics. */
  public String operatorName(String role) {
    return flow + " to " + sink + " (" + role + ")";
  }

  /** Puts the names of the flow and sink before a problem, unless they are there. */
  public String describe(String problem) {
    String subject = "Flow '" + flow + "' cannot write to sink '" + sink + "': ";
    return problem.startsWith(subject) ? problem : subject + problem;
  }

  /** Returns an exception that fails the job for good. */
  public PipelineException fail(String problem, @Nullable Throwable cause) {
    return new PipelineException(describe(problem), cause);
  }

  /**
   * Names the flow and sink in a failure. A {@link PipelineException} among its causes still fails
   * the job for good; anything else lets Flink restart.
   */
  public RuntimeException blame(Throwable failure) {
    Optional<PipelineException> fatal =
        ExceptionUtils.findThrowable(failure, PipelineException.class);
    if (fatal.isEmpty()) {
      return new FlinkRuntimeException(describe(failure.toString()), failure);
    }
    String problem = String.valueOf(fatal.get().getMessage());
    PipelineException named = fail(problem, fatal.get().getCause());
    named.setStackTrace(fatal.get().getStackTrace());
    return problem.contains("Flow '" + flow + "'") ? fatal.get() : named;
  }

  /** Gives an operator the parallelism of its input, so that Flink chains the two. */
  public static void follow(Transformation<?> operator, Transformation<?> input) {
    operator.setParallelism(input.getParallelism(), input.isParallelismConfigured());
  }

  @Override
  public String toString() {
    return flow + " to " + sink;
  }
}
