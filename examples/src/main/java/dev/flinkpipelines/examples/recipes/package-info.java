/**
 * Short, complete uses of foreach-batch, custom formats and asynchronous sinks. Each runs as a
 * test.
 */
@NullMarked
package dev.flinkpipelines.examples.recipes;

import org.jspecify.annotations.NullMarked;
