/**
 * Reads a table as a stream. The enumerator plans splits from the log, version by version, and
 * hands each reader one at a time.
 */
@NullMarked
package dev.flinkpipelines.delta.internal.source;

import org.jspecify.annotations.NullMarked;
