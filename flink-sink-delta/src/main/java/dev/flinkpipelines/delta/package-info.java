/**
 * Delta tables. {@link dev.flinkpipelines.delta.DeltaSink} is the typed builder of the sink format
 * {@code delta}, and {@link dev.flinkpipelines.delta.DeltaSource} reads.
 */
@NullMarked
package dev.flinkpipelines.delta;

import org.jspecify.annotations.NullMarked;
