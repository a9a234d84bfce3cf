/**
 * Sinks that run the user's own code: custom formats, row writers, asynchronous functions and plain
 * Flink sinks.
 */
@NullMarked
package dev.flinkpipelines.custom;

import org.jspecify.annotations.NullMarked;
