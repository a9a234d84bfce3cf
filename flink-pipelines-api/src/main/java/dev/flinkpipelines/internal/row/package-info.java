/** Sees a stream's elements as rows with named, typed columns. */
@NullMarked
package dev.flinkpipelines.internal.row;

import org.jspecify.annotations.NullMarked;
