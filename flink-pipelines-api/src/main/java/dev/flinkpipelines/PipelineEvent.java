package dev.flinkpipelines;

import java.io.Serializable;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A row of the event log, as {@link Pipeline#sendEventLogTo} sends it. Counts are those since the
 * flow's last event, so sum them. A column that does not apply is null.
 *
 * @param eventType {@code run_started}, {@code refresh}, {@code flow_progress}, {@code
 *     expectation}, {@code flow_ended} or {@code run_ended}
 * @param detail where a run started from, what it refreshed, or how it ended and why
 */
public record PipelineEvent(
    String pipeline,
    String run,
    Instant eventTime,
    String eventType,
    @Nullable String flow,
    @Nullable Long rowCount,
    @Nullable Long commits,
    @Nullable Long rejects,
    @Nullable String expectation,
    @Nullable Long passed,
    @Nullable Long failed,
    @Nullable String detail)
    implements Serializable {}
