package dev.flinkpipelines.internal.operator;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.flow.Rejects;
import dev.flinkpipelines.internal.model.Expectation;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.RowCheck;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/**
 * Applies a flow's expectations, and diverts the rows that its sink could not take. Every
 * expectation sees every row, so that the counts do not depend on their order. Retractions meet no
 * expectations: dropping one would keep a deleted row alive.
 */
public final class ExpectationOperator<T> extends AbstractStreamOperator<T>
    implements OneInputStreamOperator<T, T> {
  private static final long serialVersionUID = 1L;

  private final FlowContext<T> flow;
  private final List<Expectation<T>> expectations;
  private final @Nullable String rejectsSink;
  private final Rejects<T> rejects;

  private transient Counter[] passed;
  private transient Counter[] failed;
  private transient Counter rejected;
  private transient @Nullable RowCheck<T> sinkCheck;

  public ExpectationOperator(
      FlowContext<T> flow, List<Expectation<T>> expectations, @Nullable String rejectsSink) {
    this.flow = flow;
    this.expectations = List.copyOf(expectations);
    this.rejectsSink = rejectsSink;
    this.rejects = new Rejects<>(flow);
  }

  public static OutputTag<QuarantinedRow> outputTo(String sink) {
    return new OutputTag<>(sink, TypeInformation.of(QuarantinedRow.class));
  }

  @Override
  public void open() {
    List<MetricGroup> groups =
        expectations.stream()
            .map(expectation -> getMetricGroup().addGroup("expectation", expectation.name()))
            .toList();
    passed = groups.stream().map(group -> group.counter("passed")).toArray(Counter[]::new);
    failed = groups.stream().map(group -> group.counter("failed")).toArray(Counter[]::new);
    rejected = getMetricGroup().counter("rowsRejected");
    try {
      sinkCheck =
          rejectsSink == null ? null : flow.format().openRowCheck(flow, getRuntimeContext());
    } catch (Exception e) {
      throw flow.blame(e);
    }
  }

  @Override
  public void processElement(StreamRecord<T> element) {
    T row = element.getValue();
    if (row == null
        || ((RowMapper.isRetraction(row) || meetsExpectations(row)) && suitsSink(row))) {
      output.collect(element);
    }
  }

  private boolean meetsExpectations(T row) {
    boolean keeps = true;
    Expectation<T> quarantinedBy = null;
    for (int i = 0; i < passed.length; i++) {
      Expectation<T> expectation = expectations.get(i);
      if (test(expectation, row)) {
        passed[i].inc();
        continue;
      }
      failed[i].inc();
      if (expectation.action() == Expectation.Action.FAIL) {
        throw flow.fail("a row failed the expectation '" + expectation.name() + "'.", null);
      }
      keeps &= expectation.action() == Expectation.Action.KEEP;
      quarantinedBy =
          quarantinedBy == null && expectation.quarantine() != null ? expectation : quarantinedBy;
    }
    if (quarantinedBy != null) {
      quarantine(requireNonNull(quarantinedBy.quarantine()), quarantinedBy.name(), row);
    }
    return keeps;
  }

  private boolean test(Expectation<T> expectation, T row) {
    try {
      return expectation.test().filter(row);
    } catch (Exception e) {
      // As a null condition does in SQL. But no row is dropped for what may be a bug in the test.
      if (expectation.action() == Expectation.Action.KEEP
          || (expectation.action() == Expectation.Action.QUARANTINE
              && e instanceof NullPointerException)) {
        return false;
      }
      throw flow.fail("the expectation '" + expectation.name() + "' threw " + e + ".", e);
    }
  }

  private boolean suitsSink(T row) {
    if (sinkCheck == null) {
      return true;
    }
    try {
      sinkCheck.check(row);
      return true;
    } catch (PipelineException unfit) {
      rejected.inc();
      quarantine(requireNonNull(rejectsSink), String.valueOf(unfit.getMessage()), row);
      return false;
    } catch (IOException e) {
      throw flow.blame(e);
    }
  }

  private void quarantine(String sink, String reason, T row) {
    output.collect(outputTo(sink), rejects.record(row, reason));
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(sinkCheck, super::close);
  }
}
