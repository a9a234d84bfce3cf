/**
 * Foreach-batch: {@code pack rows into chunks -> cut batches in a window -> commit operator}. The
 * handler runs in the commit operator, after the checkpoint that holds its batch, so a retry sees
 * the same id and rows.
 */
@NullMarked
package dev.flinkpipelines.custom.internal.batch;

import org.jspecify.annotations.NullMarked;
