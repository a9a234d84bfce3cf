/**
 * A table's data files, written and read: partitions, rolling, the memory budget and statistics.
 */
@NullMarked
package dev.flinkpipelines.delta.internal.table.data;

import org.jspecify.annotations.NullMarked;
