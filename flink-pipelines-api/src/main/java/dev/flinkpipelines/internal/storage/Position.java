package dev.flinkpipelines.internal.storage;

import java.io.Serializable;

/**
 * A checkpoint in a pipeline's history. Checkpoint ids repeat between runs and file times can lie,
 * so the order is by run first.
 */
public record Position(RunId run, long checkpoint) implements Comparable<Position>, Serializable {
  static final Position NONE = new Position(new RunId(0, ""), 0);

  @Override
  public int compareTo(Position other) {
    return run.equals(other.run)
        ? Long.compare(checkpoint, other.checkpoint)
        : run.compareTo(other.run);
  }
}
