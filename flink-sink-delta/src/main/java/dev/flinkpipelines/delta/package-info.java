/**
 * The {@code delta} sink format. {@link dev.flinkpipelines.delta.DeltaSink} is its typed builder.
 */
@NullMarked
package dev.flinkpipelines.delta;

import org.jspecify.annotations.NullMarked;
