package dev.flinkpipelines.internal.flink;

import java.util.Optional;
import org.apache.flink.core.fs.Path;

/**
 * The start of a checkpoint or savepoint, as one operator sees it.
 *
 * @param isStop whether the job stops with this savepoint
 * @param stopLocation where such a savepoint goes. A job that keeps its checkpoints on the
 *     JobManager does not tell its tasks.
 */
public record Barrier(long checkpoint, boolean isStop, Optional<Path> stopLocation) {}
