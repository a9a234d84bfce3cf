package dev.flinkpipelines.internal.operator;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.internal.events.CountingOperator;
import dev.flinkpipelines.internal.events.Counts;
import dev.flinkpipelines.internal.events.Tally;
import dev.flinkpipelines.internal.flow.Rejects;
import dev.flinkpipelines.internal.flow.RowLocator;
import dev.flinkpipelines.internal.model.Expectation;
import dev.flinkpipelines.internal.model.RowTest;
import dev.flinkpipelines.internal.wording.Names;
import dev.flinkpipelines.internal.wording.Sentences;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.row.RowMapper;
import dev.flinkpipelines.spi.FlowContext;
import dev.flinkpipelines.spi.RowCheck;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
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
public final class ExpectationOperator<T> extends CountingOperator<T>
    implements OneInputStreamOperator<T, T> {
  private static final long serialVersionUID = 1L;

  private final FlowContext<T> flow;
  private final List<Expectation> expectations;
  private final @Nullable String rejectsSink;
  private final boolean checksSink;
  private final Rejects<T> rejects;
  private transient List<Check<T>> checks;
  private transient Score rejected;
  private transient RowLocator<T> locator;
  private transient @Nullable RowCheck<T> sinkCheck;

  private record Check<T>(
      Expectation expectation, RowTest.Bound<T> test, Score passed, Score failed) {}

  /** A number in Flink's metrics, which start anew at a restart, and in the event log. */
  private record Score(Counter metric, Tally.Count logged) {
    void add() {
      metric.inc();
      logged.add(1);
    }
  }

  /**
   * Makes the operator.
   *
   * @param checksSink false if a later operator makes the rows that the sink gets
   */
  public ExpectationOperator(
      FlowContext<T> flow,
      List<Expectation> expectations,
      @Nullable String rejectsSink,
      boolean checksSink) {
    super(flow);
    this.checksSink = checksSink && rejectsSink != null;
    this.flow = flow;
    this.expectations = List.copyOf(expectations);
    this.rejectsSink = rejectsSink;
    this.rejects = new Rejects<>(flow);
  }

  public static OutputTag<QuarantinedRow> outputTo(String sink) {
    return new OutputTag<>(sink, Rejects.OUTPUT.getTypeInfo());
  }

  @Override
  public void open() {
    checks = expectations.stream().map(this::bind).toList();
    rejected = new Score(getMetricGroup().counter("rowsRejected"), count(Counts.REJECTS));
    locator = new RowLocator<>(flow, task().info());
    try {
      sinkCheck = checksSink ? flow.format().openRowCheck(flow, getRuntimeContext()) : null;
    } catch (Exception e) {
      throw flow.blame(e);
    }
  }

  private Check<T> bind(Expectation expectation) {
    MetricGroup metrics = getMetricGroup().addGroup("expectation", expectation.name());
    return new Check<>(
        expectation,
        expectation.test().bind(flow.type()),
        new Score(metrics.counter("passed"), count(Counts.PASSED + expectation.name())),
        new Score(metrics.counter("failed"), count(Counts.FAILED + expectation.name())));
  }

  @Override
  public void processElement(StreamRecord<T> element) {
    T row = element.getValue();
    locator.next();
    if (row == null
        || ((RowMapper.isRetraction(row) || meetsExpectations(row)) && suitsSink(row))) {
      output.collect(element);
    }
  }

  private boolean meetsExpectations(T row) {
    boolean keeps = true;
    Expectation quarantinedBy = null;
    String unreadable = null;
    for (int i = 0; i < checks.size(); i++) {
      Check<T> check = checks.get(i);
      Expectation expectation = check.expectation();
      try {
        if (check.test().filter(row)) {
          check.passed().add();
          continue;
        }
      } catch (Exception e) {
        if (!countsAsFailed(expectation, e)) {
          unreadable = explain(check, e, row);
          check.failed().add();
          keeps = false;
          continue;
        }
      }
      check.failed().add();
      if (expectation.action() == Expectation.Action.FAIL) {
        throw flow.fail("a row failed " + name(check) + ". " + locator.describe(row), null);
      }
      keeps &= expectation.action() == Expectation.Action.KEEP;
      quarantinedBy =
          quarantinedBy == null && expectation.quarantine() != null ? expectation : quarantinedBy;
    }
    if (quarantinedBy != null) {
      quarantine(requireNonNull(quarantinedBy.quarantine()), quarantinedBy.name(), row);
    } else if (unreadable != null) {
      reject(row, unreadable);
    }
    return keeps;
  }

  /**
   * Returns whether a test that threw counts as failed, as a null condition does in SQL. One that
   * drops rows never does, since it may have a bug.
   */
  private static boolean countsAsFailed(Expectation expectation, Exception thrown) {
    return expectation.action() == Expectation.Action.KEEP
        || (expectation.action() == Expectation.Action.QUARANTINE
            && (thrown instanceof NullPointerException || thrown instanceof PipelineException));
  }

  /**
   * Returns why a row is a reject, if one of its values is at fault and rejects have a place. Else
   * it fails the job.
   */
  private String explain(Check<T> check, Exception thrown, T row) {
    if (!(thrown instanceof PipelineException)) {
      throw flow.fail(
          "the expectation '"
              + check.expectation().name()
              + "' threw "
              + thrown
              + ". "
              + locator.describe(row),
          thrown);
    }
    String reason =
        "a row cannot be checked against %s: %s."
            .formatted(name(check), Sentences.clauseOf(thrown));
    if (rejectsSink == null) {
      throw flow.fail(reason + " " + locator.describe(row), null);
    }
    return reason;
  }

  private static String name(Check<?> check) {
    Set<String> columns = check.test().columns();
    return "the expectation '"
        + check.expectation().name()
        + "'"
        + (columns.isEmpty() ? "" : ", which reads " + Names.quoted(columns));
  }

  private boolean suitsSink(T row) {
    if (sinkCheck == null) {
      return true;
    }
    try {
      sinkCheck.check(row);
      return true;
    } catch (PipelineException unfit) {
      reject(row, String.valueOf(unfit.getMessage()));
      return false;
    } catch (IOException e) {
      throw flow.blame(e);
    }
  }

  private void reject(T row, String reason) {
    rejected.add();
    quarantine(requireNonNull(rejectsSink), reason, row);
  }

  private void quarantine(String sink, String reason, T row) {
    output.collect(outputTo(sink), rejects.record(row, reason));
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(sinkCheck, super::close);
  }
}
