/**
 * A log's checkpoints, read and written as the JSON actions that commits hold. Kernel's own drop
 * tombstones, statistics in structs and a file's clustering.
 */
@NullMarked
package dev.flinkpipelines.delta.internal.table.checkpoint;

import org.jspecify.annotations.NullMarked;
