package dev.flinkpipelines.internal.model;

import java.util.List;

/**
 * What a materialized view's query says about its table.
 *
 * @param updates false if the query only ever adds rows
 * @param keys columns that tell its rows apart; with none, equal rows are counted
 * @param digest changes when the query's meaning, or that of its state, does
 */
public record ViewShape(boolean updates, List<String> keys, String digest) implements QueryKeys {
  /** Its only key is that of the query's last operator with state. */
  @Override
  public boolean identifyRows(List<Integer> columns) {
    return true;
  }
}
