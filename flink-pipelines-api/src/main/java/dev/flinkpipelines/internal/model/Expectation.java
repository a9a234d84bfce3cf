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

  /** Returns whether a row that fails it is kept from the sink while the flow goes on. */
  public boolean dropsRows() {
    return action == Action.DROP || action == Action.QUARANTINE;
  }
}
