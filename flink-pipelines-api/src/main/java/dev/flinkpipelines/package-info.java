/** The pipeline DSL. Start at {@link dev.flinkpipelines.Pipeline}. */
@NullMarked
package dev.flinkpipelines;

import org.jspecify.annotations.NullMarked;
