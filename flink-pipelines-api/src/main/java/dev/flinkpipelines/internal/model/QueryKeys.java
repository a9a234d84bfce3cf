package dev.flinkpipelines.internal.model;

import java.util.List;

/** What the planner knows of the keys of an updating query's rows. */
@FunctionalInterface
public interface QueryKeys {
  /** Returns whether the changes of rows that agree in these columns reach the sink in order. */
  boolean identifyRows(List<Integer> columns);
}
