package dev.flinkpipelines;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.internal.model.CdcRules;
import dev.flinkpipelines.internal.model.Definition;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.functions.FilterFunction;

/**
 * The settings of an AUTO CDC flow. Its target ends as if the events had come once each, in the
 * order of their sequence. {@code docs/cdc.md} has the rules.
 */
public final class CdcFlow<T> {
  private final Definition pipeline;
  private final Flow<T> flow;
  private final CdcRules<T> rules;

  CdcFlow(Definition pipeline, Flow<T> flow, CdcRules<T> rules) {
    this.pipeline = pipeline;
    this.flow = flow;
    this.rules = rules;
  }

  /** Names the columns that tell which row an event changes. Required. */
  public CdcFlow<T> keys(String... columns) {
    editable().keys = List.of(columns);
    return this;
  }

  /**
   * Names the columns that order a key's events. Each later one breaks the ties of those before.
   * Required.
   */
  public CdcFlow<T> sequenceBy(String... columns) {
    editable().sequence = List.of(columns);
    return this;
  }

  /** Makes the events that pass a test deletes. A row of kind {@code DELETE} is one anyway. */
  public CdcFlow<T> deleteWhen(FilterFunction<T> test) {
    editable().deletes = requireNonNull(test, "test");
    return this;
  }

  /** Makes the events that pass a test remove all rows of a lower sequence. For type 1 only. */
  public CdcFlow<T> truncateWhen(FilterFunction<T> test) {
    editable().truncates = requireNonNull(test, "test");
    return this;
  }

  /** Keeps these columns out of the target. */
  public CdcFlow<T> exceptColumns(String... columns) {
    editable().except = List.of(columns);
    return this;
  }

  /** Lets a null in an update, also inside a struct, keep the value from before. */
  public CdcFlow<T> ignoreNullUpdates() {
    editable().ignoresNulls = true;
    return this;
  }

  /**
   * Keeps each key's latest row with 1, the default, and with 2 its versions from {@code
   * __START_AT} to {@code __END_AT}.
   */
  public CdcFlow<T> storedAsScdType(int type) {
    editable().scdType = type;
    return this;
  }

  /** Lets only changes of these columns open a version. Others overwrite the open one. */
  public CdcFlow<T> trackHistory(String... columns) {
    editable().tracked = List.of(columns);
    return this;
  }

  /** Does the same for all columns but these. */
  public CdcFlow<T> trackHistoryExcept(String... columns) {
    editable().untracked = List.of(columns);
    return this;
  }

  /**
   * Forgets a deleted key after this time, instead of never. An older event that comes later still
   * brings it back.
   */
  public CdcFlow<T> tombstoneRetention(Duration retention) {
    editable().tombstoneRetention = requireNonNull(retention, "retention");
    return this;
  }

  /**
   * Returns the settings that every flow has. Expectations see the events, and a null key or
   * sequence is a reject.
   */
  public Flow<T> flow() {
    return flow;
  }

  private CdcRules<T> editable() {
    pipeline.requireOpen();
    return rules;
  }
}
