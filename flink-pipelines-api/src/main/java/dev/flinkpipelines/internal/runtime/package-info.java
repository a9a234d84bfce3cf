/** What every operator of a pipeline needs from the task that runs it. */
@NullMarked
package dev.flinkpipelines.internal.runtime;

import org.jspecify.annotations.NullMarked;
