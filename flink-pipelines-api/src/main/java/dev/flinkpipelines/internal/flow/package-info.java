/** One flow bound to its sink and to its place in the pipeline's history. */
@NullMarked
package dev.flinkpipelines.internal.flow;

import org.jspecify.annotations.NullMarked;
