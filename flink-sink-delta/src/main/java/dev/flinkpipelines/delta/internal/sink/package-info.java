/** The format {@code delta}: its options, writers and commits. */
@NullMarked
package dev.flinkpipelines.delta.internal.sink;

import org.jspecify.annotations.NullMarked;
