package dev.flinkpipelines.internal.model;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A named test of a flow's rows.
 *
 * @param quarantine the sink for failing rows, if the action is to quarantine them
 */
public record Expectation(String name, RowTest test, Action action, @Nullable String quarantine)
    implements Serializable {
  /** What a failing row gets. */
  public enum Action {
    KEEP,
    DROP,
    FAIL,
    QUARANTINE
  }
}
