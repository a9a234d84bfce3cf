/**
 * Rows to a table's data files: partitions, rolling, the memory budget and statistics. Not for
 * users.
 */
@NullMarked
package dev.flinkpipelines.delta.write;

import org.jspecify.annotations.NullMarked;
