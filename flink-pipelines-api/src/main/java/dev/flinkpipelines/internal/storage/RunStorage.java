package dev.flinkpipelines.internal.storage;

import dev.flinkpipelines.failure.PipelineException;
import java.io.IOException;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline's storage as one run uses it.
 *
 * <p>Two copies are kept apart by order. A run announces itself and then checks that no older run
 * has a snapshot that it has not seen. Every run checks before a commit that none is newer. So
 * either the newer run knows of the older one's commit, or that commit is not made.
 *
 * @param seen the newest snapshot when this run was planned, or null if the user chose the snapshot
 */
public record RunStorage(PipelineStorage pipeline, RunId run, @Nullable Position seen)
    implements Serializable {
  public Position at(long checkpoint) {
    return new Position(run, checkpoint);
  }

  public CatchUp catchUp() {
    return pipeline.catchUp(run);
  }

  /** Announces the run. Call it before touching a target. */
  public void claim() throws IOException {
    requireNewest();
    pipeline.recordStart(run);
    Position newest = pipeline.newestSnapshot();
    if (seen != null && newest.compareTo(seen) > 0 && newest.run().compareTo(run) < 0) {
      throw new PipelineException(
          "another copy of the pipeline (run %s) was still running, and has gone past the snapshot that this one started from. That copy now stops too. Run the pipeline again."
              .formatted(newest.run()));
    }
  }

  /** Fails for good if a newer run has started. */
  public void requireNewest() throws IOException {
    for (RunId other : pipeline.runs()) {
      if (other.compareTo(run) > 0) {
        throw new PipelineException(
            "a newer copy of the pipeline (run %s) has started on the storage at %s, so this one (run %s) stops."
                .formatted(other, pipeline, run));
      }
    }
  }
}
