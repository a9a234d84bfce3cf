package dev.flinkpipelines.internal.model;

/** A part of a pipeline's graph. Rows go from datasets through flows into datasets. */
public sealed interface Node permits Dataset, FlowDefinition {
  /** Returns its kind and name, as errors give them. */
  String label();
}
