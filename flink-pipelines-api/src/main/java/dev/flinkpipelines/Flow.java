package dev.flinkpipelines;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.model.Definition;
import dev.flinkpipelines.internal.model.Expectation;
import dev.flinkpipelines.internal.model.FlowDefinition;
import dev.flinkpipelines.internal.model.RowTest;
import dev.flinkpipelines.row.QuarantinedRow;
import java.util.function.Function;
import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The settings of one flow. */
public final class Flow<T> {
  private final Definition pipeline;
  private final FlowDefinition<?> definition;
  private final Function<FilterFunction<T>, RowTest> tests;

  Flow(Definition pipeline, FlowDefinition<T> definition) {
    this(pipeline, definition, RowTest.OfElements::new);
  }

  private Flow(
      Definition pipeline,
      FlowDefinition<?> definition,
      Function<FilterFunction<T>, RowTest> tests) {
    this.pipeline = pipeline;
    this.definition = definition;
    this.tests = tests;
  }

  /** Returns the same flow, for tests that read the fields of a {@link Row} by name. */
  public Flow<Row> byName() {
    return new Flow<>(pipeline, definition, RowTest.OfRows::new);
  }

  /** Counts the rows that fail a test, and keeps them. A test must not change or keep its row. */
  public Flow<T> expect(String name, FilterFunction<T> test) {
    return expect(name, of(test), Expectation.Action.KEEP, null);
  }

  /**
   * Does the same with a condition in Spark's SQL, such as {@code amount > 0}. A null result fails.
   */
  public Flow<T> expect(String name, String condition) {
    return expect(name, of(condition), Expectation.Action.KEEP, null);
  }

  /** Counts the rows that fail a test, and drops them. */
  public Flow<T> expectOrDrop(String name, FilterFunction<T> test) {
    return expect(name, of(test), Expectation.Action.DROP, null);
  }

  /** Does the same with a condition in SQL. */
  public Flow<T> expectOrDrop(String name, String condition) {
    return expect(name, of(condition), Expectation.Action.DROP, null);
  }

  /** Fails the job for good at the first row that fails a test. */
  public Flow<T> expectOrFail(String name, FilterFunction<T> test) {
    return expect(name, of(test), Expectation.Action.FAIL, null);
  }

  /** Does the same with a condition in SQL. */
  public Flow<T> expectOrFail(String name, String condition) {
    return expect(name, of(condition), Expectation.Action.FAIL, null);
  }

  /** Sends the rows that fail a test to another sink instead, as {@link QuarantinedRow}s. */
  public Flow<T> expectOrQuarantine(String name, FilterFunction<T> test, String sink) {
    return expect(name, of(test), Expectation.Action.QUARANTINE, requireNonNull(sink, "sink"));
  }

  /** Does the same with a condition in SQL. */
  public Flow<T> expectOrQuarantine(String name, String condition, String sink) {
    return expect(name, of(condition), Expectation.Action.QUARANTINE, requireNonNull(sink, "sink"));
  }

  /**
   * Sends the rows that this flow's own sink cannot take to another, instead of failing the job.
   */
  public Flow<T> quarantineRejects(String sink) {
    editable().setRejectsSink(requireNonNull(sink, "sink"));
    return this;
  }

  private RowTest of(FilterFunction<T> test) {
    return tests.apply(requireNonNull(test, "test"));
  }

  private static RowTest of(String condition) {
    return new RowTest.Sql(requireNonNull(condition, "condition"));
  }

  private Flow<T> expect(
      String name, RowTest test, Expectation.Action action, @Nullable String sink) {
    editable()
        .expectations()
        .add(new Expectation(requireNonNull(name, "name"), test, action, sink));
    return this;
  }

  /** Sets the number of writers. By default they chain to the stream, at its parallelism. */
  public Flow<T> parallelism(int writers) {
    editable().setParallelism(writers);
    return this;
  }

  /** Keeps the progress that this flow made under its first name. Leave the call in for good. */
  public Flow<T> renamedFrom(String firstName) {
    editable().setId(firstName);
    return this;
  }

  /**
   * Declares that this flow used to write to another sink. It keeps its progress and drops the old
   * sink's state, so stop the pipeline cleanly first: that commits all pending rows. With the name
   * of its present sink, this accepts a change of format or guarantee.
   */
  public Flow<T> movedFrom(String formerSink) {
    editable().setFormerSink(formerSink);
    return this;
  }

  /**
   * Lets a full refresh of this flow discard the rows that wait for their commit, for when that can
   * no longer be made. Otherwise a refresh commits them first. Remove the call after that run.
   */
  public Flow<T> dropPendingCommits() {
    editable().setDropsPendingCommits();
    return this;
  }

  /**
   * Lets this flow leave out old rows: those that a view had read or a table held when the flow was
   * added, and those with which a table is rebuilt.
   */
  public Flow<T> startFromNow() {
    editable().setStartsFromNow();
    return this;
  }

  private FlowDefinition<?> editable() {
    pipeline.requireOpen();
    return definition;
  }
}
