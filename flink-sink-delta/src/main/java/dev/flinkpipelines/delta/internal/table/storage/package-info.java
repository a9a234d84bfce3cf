/**
 * A table's files on local disk or a Hadoop file system, with commits that are safe between
 * processes.
 */
@NullMarked
package dev.flinkpipelines.delta.internal.table.storage;

import org.jspecify.annotations.NullMarked;
