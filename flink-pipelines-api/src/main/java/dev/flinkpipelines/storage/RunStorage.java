package dev.flinkpipelines.storage;

import java.io.Serializable;

/** A pipeline's storage as one run writes to it. */
public record RunStorage(PipelineStorage pipeline, RunId run) implements Serializable {
  public Position at(long checkpoint) {
    return new Position(run, checkpoint);
  }
}
