package dev.flinkpipelines.internal.flow;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.Problem;
import dev.flinkpipelines.internal.element.ColumnsInfo;
import dev.flinkpipelines.internal.model.Formats;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.SinkFormat;
import dev.flinkpipelines.spi.SinkOptions;
import dev.flinkpipelines.spi.SinkSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * The one kind of {@link FlowContext}: it also knows the flow's history and the pipeline's formats.
 */
public record BoundFlow<T>(
    String flow,
    String sink,
    SinkFormat format,
    SinkOptions options,
    TypeInformation<T> type,
    boolean updates,
    FlowIdentity identity,
    Formats formats,
    Sequencing sequencing)
    implements FlowContext<T> {

  /** What has put a flow's changes in the order of their sequence, before its sink gets them. */
  public enum Sequencing {
    NONE,
    /** The sink's own option. The target may hold rows that the flow has not seen. */
    BY_SINK,
    /** The flow's state stands for all that the target holds. */
    AUTO_CDC
  }

  public BoundFlow(
      String flow,
      String sink,
      SinkFormat format,
      SinkOptions options,
      TypeInformation<T> type,
      boolean updates,
      FlowIdentity identity,
      Formats formats) {
    this(flow, sink, format, options, type, updates, identity, formats, Sequencing.NONE);
  }

  /** Returns this flow as its sink sees it, once its changes have been put in order. */
  public BoundFlow<Row> sequenced(RowType columns, Sequencing how) {
    return new BoundFlow<>(
        flow, sink, format, options, new ColumnsInfo(columns), true, identity, formats, how);
  }

  public static <T> BoundFlow<T> of(FlowContext<T> flow) {
    return (BoundFlow<T>) flow;
  }

  /** Returns this flow as another sink would see it. */
  public BoundFlow<T> into(SinkSpec other) {
    return new BoundFlow<>(
        flow,
        sink,
        other.format(),
        formats.parse(other, _ -> {}),
        type,
        updates,
        identity,
        formats,
        sequencing);
  }

  /** Returns this flow as one that only appends. */
  public BoundFlow<T> asInserts() {
    return new BoundFlow<>(flow, sink, format, options, type, false, identity, formats);
  }

  /** Returns why the flow does not suit its sink. */
  public List<Problem> problems() {
    List<Problem> problems = new ArrayList<>();
    Consumer<String> report = cause -> problems.add(problem(cause));
    try {
      format.checkFlow(this, report);
      if (updates
          && !Row.class.isAssignableFrom(type.getTypeClass())
          && !RowData.class.isAssignableFrom(type.getTypeClass())) {
        report.accept("an update flow takes Row or RowData, since only those have a kind.");
      } else if (updates) {
        format.refusesUpdates(this).ifPresent(report);
      }
    } catch (PipelineException e) {
      e.details().forEach(problem -> problems.add(problem.in(flow, sink)));
    }
    return problems;
  }

  @Override
  public SinkOptions resolveOptions() {
    List<Problem> problems = new ArrayList<>();
    SinkOptions resolved = options.resolve(format, cause -> problems.add(problem(cause)));
    if (!problems.isEmpty()) {
      throw new PipelineException(problems, null);
    }
    return resolved;
  }

  @Override
  public RowMapper<T> rowMapper() {
    return RowMapper.of(type, format.namedColumns(options));
  }

  @Override
  public String uid(String role) {
    return identity.uidPrefix() + role;
  }

  @Override
  public String sinkUid(String role) {
    return identity.sinkUidPrefix() + role;
  }

  @Override
  public String operatorName(String role) {
    return this + " (" + role + ")";
  }

  @Override
  public String describe(String cause) {
    return problem(cause).toString();
  }

  @Override
  public PipelineException fail(String problem, @Nullable Throwable cause) {
    return new PipelineException(List.of(problem(problem)), cause);
  }

  @Override
  public RuntimeException blame(Throwable failure) {
    PipelineException fatal =
        ExceptionUtils.findThrowable(failure, PipelineException.class).orElse(null);
    if (fatal == null) {
      return new FlinkRuntimeException(describe(failure.toString()), failure);
    } else if (fatal.details().stream().allMatch(problem -> flow.equals(problem.flow()))) {
      return fatal;
    }
    var named =
        new PipelineException(
            fatal.details().stream()
                .map(problem -> problem.flow() == null ? problem.in(flow, sink) : problem)
                .toList(),
            fatal.getCause());
    named.setStackTrace(fatal.getStackTrace());
    return named;
  }

  /** Fails the job over a row that the flow cannot hold. */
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

  private Problem problem(String cause) {
    return Problem.of(cause).in(flow, sink);
  }

  @Override
  public String toString() {
    return flow + " to " + sink;
  }
}
