/**
 * A table's files on local disk or a Hadoop file system, with commits that are safe between
 * processes. Not for users.
 */
@NullMarked
package dev.flinkpipelines.delta.storage;

import org.jspecify.annotations.NullMarked;
