package dev.flinkpipelines.internal.model;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.functions.FilterFunction;
import org.jspecify.annotations.Nullable;

/**
 * How a flow reads its elements as changes, as the user has declared it. It travels with the job.
 */
public final class CdcRules<T> implements Serializable {
  private static final long serialVersionUID = 1L;

  public List<String> keys = List.of();
  public List<String> sequence = List.of();
  public List<String> except = List.of();
  public @Nullable List<String> tracked;
  public @Nullable List<String> untracked;
  public @Nullable FilterFunction<T> deletes;
  public @Nullable FilterFunction<T> truncates;
  public boolean ignoresNulls;
  public int scdType = 1;

  /** Null keeps tombstones for ever. */
  public @Nullable Duration tombstoneRetention;

  /**
   * Whether the elements are a changelog for a sink with a sequence column. There a delete has the
   * sequence of the row that it deletes, so of equal sequences the last to arrive wins.
   */
  public boolean isChangelog;

  /** Whether other flows write the target too. They would not know of this one's deletes. */
  public boolean sharesTarget;

  public boolean keepsHistory() {
    return scdType == 2;
  }
}
