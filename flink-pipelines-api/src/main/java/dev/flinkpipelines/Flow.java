package dev.flinkpipelines;

import dev.flinkpipelines.graph.FlowDefinition;

/** The settings of one flow. */
public final class Flow<T> {
  private final FlowDefinition<T> definition;

  Flow(FlowDefinition<T> definition) {
    this.definition = definition;
  }

  /** Sets the number of writers. By default they chain to the stream, at its parallelism. */
  public Flow<T> parallelism(int writers) {
    definition.setParallelism(writers);
    return this;
  }

  /** Keeps the progress that this flow made under its first name. Leave the call in for good. */
  public Flow<T> renamedFrom(String firstName) {
    definition.setId(firstName);
    return this;
  }

  /**
   * Declares that this flow used to write to another sink. It keeps its progress and drops the old
   * sink's state, so stop the pipeline cleanly first: that commits all pending rows. With the name
   * of its present sink, this accepts a change of format or guarantee, and lets a full refresh drop
   * commits that can no longer be made.
   */
  public Flow<T> movedFrom(String formerSink) {
    definition.setFormerSink(formerSink);
    return this;
  }

  /** Lets this flow join a view that has advanced, without the rows that the view has read. */
  public Flow<T> startFromNow() {
    definition.setStartsFromNow();
    return this;
  }
}
