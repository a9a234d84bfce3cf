/** Triggered runs: sources that are held at their ends, so that a stop keeps their state. */
@NullMarked
package dev.flinkpipelines.internal.trigger;

import org.jspecify.annotations.NullMarked;
